"""The `hvtag train` command. It loads no heavy library, so `hvtag --help` works without them."""

import click

import hvtag


@click.command()
@click.argument("recipe", default="default")
@click.option(
    "--data", metavar="FOLDER", required=True, help="Holds train, validation and test as JSONL."
)
@click.option("-o", "--output", metavar="FOLDER", help="The run folder. Default: runs/NAME.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def train(recipe: str, data: str, output: str | None, quiet: bool) -> None:
    """Train an encoder on labelled sentences.

    RECIPE is a TOML file, or "default". The same command resumes an interrupted run.

    \b
      hvtag train default --data values-corpus/ -o runs/mine
    """
    folder = hvtag.train(recipe, data=data, output=output, quiet=quiet)
    if not quiet:
        click.echo(f"Trained {folder}; next: hvtag export {folder} -o BUNDLE", err=True)
