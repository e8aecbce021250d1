"""The training commands. They load no heavy library, so `hvtag --help` works without them."""

import json
from typing import Any

import click

import hvtag
from hvtag.cli import given, json_option, quiet_option, show_log

data_option = click.option(
    "--data",
    metavar="PATH",
    required=True,
    help="A folder with three splits, or one labelled file.",
)
thresholds_option = click.option(
    "--thresholds",
    type=click.Choice(["fixed", "global", "per-label", "stage-aware"]),
    help="Default: global.",
)


@click.command()
@click.argument("recipe", default="default")
@data_option
@click.option("-o", "--output", metavar="FOLDER", help="The run folder. Default: runs/NAME.")
@click.option(
    "--unlabelled",
    metavar="FILE",
    multiple=True,
    help="More texts for a recipe's teachers to score.",
)
@quiet_option
def train(recipe: str, **options: Any) -> None:
    """Train an encoder on labelled sentences.

    RECIPE is a TOML file, or "default". The same command resumes an interrupted run.

    \b
      hvtag train default --data values-corpus/ -o runs/mine
    """
    folder = hvtag.train(recipe, **given(options))
    if not options["quiet"]:
        click.echo(f"Trained {folder}; next: hvtag export {folder} -o BUNDLE", err=True)


@click.command()
@click.argument("models", metavar="[BUNDLE | RUN_DIR...]", nargs=-1)
@click.option("-o", "--output", metavar="FOLDER", required=True, help="The new bundle or system.")
@click.option("--gold", metavar="LABELS", help="A random, labelled sample of your sentences.")
@thresholds_option
@click.option(
    "--precision-floor",
    type=click.FloatRange(0, 1),
    help="For per-label and stage-aware thresholds. Default: 0.4.",
)
@click.option(
    "--gate-threshold", type=click.FloatRange(0, 1), help="Set every gate to this, unfitted."
)
@click.option(
    "--gate-rule",
    type=click.Choice(["any", "all"]),
    help="How many of its categories a value needs open. Default: the better on validation.",
)
def calibrate(models: tuple[str, ...], **options: Any) -> None:
    """Fit thresholds and probabilities, to runs or to your own labels.

    Without a BUNDLE, it refits the embedded model.

    \b
      hvtag calibrate --gold coded.csv -o bundles/mine
      hvtag calibrate runs/gates runs/heads-* --thresholds stage-aware -o runs/cascade
    """
    show_log(quiet=False)
    _tell(hvtag.calibrate(models, **given(options)), options["output"])


@click.command()
@click.argument("runs", metavar="RUN_DIR...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FOLDER", required=True, help="The system, for export.")
@click.option("--vote", type=click.Choice(["hard", "soft", "weighted"]), help="Default: soft.")
@click.option("--select", is_flag=True, help="Keep only the runs that add a significant gain.")
@thresholds_option
def ensemble(runs: tuple[str, ...], **options: Any) -> None:
    """Let several runs vote.

    \b
      hvtag ensemble runs/seed-* --select -o runs/ensemble
    """
    _tell(hvtag.ensemble(runs, **given(options)), options["output"])


@click.command()
@click.argument("system")
@click.argument("baseline")
@click.option("--gold", metavar="LABELS", help="Default for folders: their test split.")
@click.option("--resamples", type=click.IntRange(1), help="Default: 2000.")
@click.option("--seed", type=click.IntRange(0), help="Default: 0.")
@json_option
def compare(system: str, baseline: str, as_json: bool, **options: Any) -> None:
    """Test whether SYSTEM beats BASELINE, by paired bootstrap and McNemar's test.

    Each is a file that `hvtag evaluate` reads, or a run or system folder.

    \b
      hvtag compare new.tsv old.tsv --gold labels-test.tsv
      hvtag compare runs/ensemble runs/seed-1
    """
    result = hvtag.compare(system, baseline, **given(options))
    from hvtag_training.comparing import as_text

    click.echo(json.dumps(result, indent=2) if as_json else as_text(result))


@click.command()
@click.argument("recipe", default="hierarchy")
@data_option
@click.option("-o", "--output", metavar="FOLDER", help="For runs and bundles. Default: runs/NAME.")
@click.option("--results", metavar="FOLDER", help="For tables and scores. Default: OUTPUT/results.")
@click.option(
    "--lexicon", "lexica", metavar="FILE", multiple=True, help="Add a model with these lexica."
)
@click.option("--valuenet", metavar="FILE", help="Add a model that is pre-trained on ValueNet.")
@click.option("--jobs", type=click.IntRange(1), help="Models to train at once. Default: 1.")
@click.option("--bundles/--no-bundles", default=None, help="Export the systems. Default: yes.")
@quiet_option
def study(recipe: str, **options: Any) -> None:
    """Train, compare and export the systems of a paper.

    RECIPE is a TOML file or a built-in study. The same command resumes an interrupted study.

    \b
      hvtag study --data valueeval24/
    """
    show_log(options["quiet"])
    hvtag.study(recipe, **given(options))


@click.command()
@click.argument("texts")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .jsonl file.")
@click.option("--model", help="A hub id, a folder, or the server's model. Default: Gemma 2 9B.")
@click.option("--server", metavar="URL", help="Send the texts to this OpenAI-compatible server.")
@click.option("--text", metavar="COLUMN", help="The text's column.")
@click.option("--split/--no-split", default=None, help="With --no-split, a row is one sentence.")
@click.option("--examples", metavar="LABELS", help="Labelled sentences to draw examples from.")
@click.option("--shots", type=click.IntRange(0), help="How many examples. Default: 20.")
@click.option("--max-new-tokens", type=click.IntRange(1), help="Default: 200.")
@click.option("--seed", type=click.IntRange(0), help="For the examples. Default: 42.")
@quiet_option
def prompt(texts: str, output: str, **options: Any) -> None:
    """Label sentences with a language model, as data for `hvtag train`.

    The same command resumes. A server's key is read from HVTAG_API_KEY.

    \b
      hvtag prompt sample.jsonl -o labelled.jsonl --server http://localhost:8080/v1 --model mine
    """
    counts = hvtag.prompt(texts, output, **given(options))
    if not options["quiet"] or counts["unparsable"]:
        told = "Wrote {sentences:,} sentences; unparsable answers: {unparsable:,}"
        click.echo(told.format(**counts), err=True)


def _tell(outcome: dict[str, Any], output: str) -> None:
    by_mode = ", ".join(f"{mode} {score:.3f}" for mode, score in outcome["mean_f1"].items())
    click.echo(
        f"Wrote {output}, with {', '.join(outcome['members'])}. Mean F1 on the "
        f"{outcome['sentences']:,} sentences that it was fitted to: {by_mode}",
        err=True,
    )
