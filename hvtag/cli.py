"""The command line: parse, call the function of the same name, print."""

import json
import logging
import os
import sys
from importlib.metadata import entry_points
from typing import Any

import click

import hvtag
from hvtag.errors import HvtagError

INTERRUPTED = 130
BROKEN_PIPE = 141


class Commands(click.Group):
    """Adds the commands of other packages, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *entry_points(group="hvtag.commands").names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        return next(
            (each.load() for each in entry_points(group="hvtag.commands", name=cmd_name)), None
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Otherwise Python complains when it flushes standard output on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(BROKEN_PIPE)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except (HvtagError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(getattr(error, "exit_status", 1))


def _print_version(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from hvtag.bundle import open_bundle

        click.echo(f"hvtag {hvtag.__version__}, model {open_bundle().id}")
        ctx.exit()


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the embedded model.",
)
def main() -> None:
    """Tag text with Schwartz's human values."""


model_option = click.option(
    "--model", metavar="BUNDLE", help="A folder or hub id, in place of the embedded model."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["direct", "gated", "cascade", "soft"]),
    help="Default: the model's best on validation.",
)


def _hush_libraries(_context: click.Context, _option: click.Parameter, quiet: bool) -> bool:
    if quiet:  # the hub's client and transformers read this while they are imported
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    return quiet


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    help="Print nothing unless something is wrong.",
    callback=_hush_libraries,
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    help="Default: auto, which takes a GPU if it can.",
)


@main.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="PATH", help="A file, a folder/, or - for standard output.")
@click.option(
    "--format",
    metavar="FORMAT",
    help="Output format where -o does not give it: jsonl, csv.gz, parquet...",
)
@click.option(
    "--text",
    metavar="COLUMN",
    multiple=True,
    help="The text's column, or a.nested.field. Repeat it to join several.",
)
@click.option(
    "--template",
    metavar="TEXT",
    help="Build the text from columns: '{title}. {body}'. Default: the model's, if it has one.",
)
@click.option(
    "--per",
    type=click.Choice(["document", "sentence"]),
    help="What an output row is. Default: document.",
)
@click.option("--split/--no-split", default=None, help="With --no-split, a row is one sentence.")
@click.option("--match", metavar="REGEX", help="Score only the sentences that match.")
@click.option(
    "--neighbours",
    metavar="N",
    type=click.IntRange(0),
    help="Also score N sentences on each side of a match.",
)
@click.option(
    "--ignore",
    metavar="REGEX",
    multiple=True,
    help="Leave out the sentences that match. Repeatable.",
)
@click.option(
    "--language-check/--no-language-check",
    default=None,
    help="Leave text that is not English unscored. Default: on.",
)
@model_option
@mode_option
@click.option(
    "--columns",
    metavar="A,B",
    help="Scores to add: presence, values, categories, probabilities, attainment, or names such "
    "as 'hv_face*'. Default: all.",
)
@click.option(
    "--keep", metavar="A,B", help="Input columns to carry, and hv_text if wanted. Default: all."
)
@click.option("--replace", is_flag=True, help="Drop hv_ columns that the input already has.")
@click.option(
    "--input-format",
    type=click.Choice(["jsonl", "csv", "tsv", "parquet", "text"]),
    help="Default: by name, then content.",
)
@click.option("--encoding", metavar="NAME", help="The input's encoding. Default: detected.")
@click.option(
    "--header/--no-header",
    default=None,
    help="Whether a table's first row names its columns. Default: detected.",
)
@click.option(
    "--quoted/--unquoted",
    default=None,
    help='Whether " encloses cells. Default: yes in CSV, detected in TSV.',
)
@device_option
@click.option(
    "--threads",
    metavar="N",
    type=click.IntRange(1),
    help="Default: the CPUs that this process may use.",
)
@click.option("--shard", metavar="I/N", help="Do the Ith of N shares of the work, from 1/N to N/N.")
@click.option("--ray", metavar="ADDRESS", help="Do the work on an existing Ray cluster.")
@click.option(
    "--settle",
    metavar="SECONDS",
    type=click.FloatRange(0),
    help="How long a file in a folder must stay unchanged. Default: 2.",
)
@quiet_option
def annotate(inputs: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Add value, category and presence columns to a corpus.

    An INPUT is a JSONL, CSV, TSV, Parquet or text file (.gz and .zst too), a folder, or - for
    standard input. By default corpus.jsonl gives corpus.hvtag.jsonl.

    \b
      hvtag annotate corpus.jsonl
      hvtag annotate news.csv --text headline --text body --per sentence -o news.parquet
      hvtag annotate incoming/ -o tagged/ --format parquet --quiet
    """
    _prepare_process(options["threads"], options["quiet"])
    summary = hvtag.annotate(inputs, output, **given(options))
    for problem in summary.problems():
        click.echo(problem, err=True)
    if not options["quiet"]:
        click.echo(summary, err=True)
    sys.exit(summary.exit_status)


@main.command()
@model_option
@device_option
@json_option
def info(as_json: bool, **options: Any) -> None:
    """Describe the model, the device and every column."""
    from hvtag.description import as_text

    _prepare_process(threads=None, quiet=False)
    facts = hvtag.info(**given(options))
    click.echo(json.dumps(facts, indent=2) if as_json else as_text(facts))


@main.command()
@click.argument("run")
@click.option("--gold", metavar="LABELS", required=True, help="A labelled file or folder.")
@json_option
def evaluate(run: str, gold: str, as_json: bool) -> None:
    """Score predictions against gold labels.

    RUN is the output of `hvtag annotate`, or a ValueEval'23 or '24 run file.

    \b
      hvtag evaluate coded.hvtag.csv --gold coded.csv
      hvtag evaluate run.tsv --gold labels-test.tsv --json
    """
    from hvtag.evaluation import as_text

    scores = hvtag.evaluate(run, gold)
    click.echo(json.dumps(scores, indent=2) if as_json else as_text(scores))


@main.command()
@click.argument("texts")
@click.option("-o", "--output", metavar="FILE", required=True, help="The run file.")
@model_option
@mode_option
@device_option
def predict(texts: str, output: str, **options: Any) -> None:
    """Write a ValueEval run file.

    TEXTS is a sentences.tsv of 2024 or an arguments-SPLIT.tsv of 2023.

    \b
      hvtag predict test-english/sentences.tsv -o run.tsv
    """
    _prepare_process(threads=None, quiet=False)
    hvtag.predict(texts, output, **given(options))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was not given, so that defaults live in the Python API alone."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def show_log(quiet: bool) -> None:
    log = logging.getLogger("hvtag")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.ERROR if quiet else logging.INFO)


def _prepare_process(threads: int | None, quiet: bool) -> None:
    """Settings for the whole process, which a library call must leave alone."""
    show_log(quiet)
    # NumPy would start a thread for every core, and gets no work that could use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if threads:
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizer's pool
