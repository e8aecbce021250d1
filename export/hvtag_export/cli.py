"""The `hvtag export` command. It loads no heavy library, so `hvtag --help` works without them."""

import click

import hvtag


@click.command()
@click.argument("run_dir")
@click.option("-o", "--output", metavar="BUNDLE", required=True, help="The bundle's folder.")
def export(run_dir: str, output: str) -> None:
    """Freeze a trained model and its thresholds into a bundle.

    \b
      hvtag export runs/mine -o bundles/mine
    """
    bundle = hvtag.export(run_dir, output)
    scores = bundle.manifest.scores["validation"]
    mean_f1 = scores.mean_f1[bundle.manifest.rules.default_mode]
    click.echo(
        f"Exported {bundle.id} to {bundle.folder}; validation mean F1 {mean_f1:.3f}", err=True
    )
