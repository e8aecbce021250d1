"""The commands `report`, `sample` and `estimate`: parse, call the function of the name, print."""

from collections.abc import Callable
from typing import Any

import click

import hvtag
from hvtag.cli import given, quiet_option

Command = Callable[..., None]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


annotated_argument = click.argument("annotated", metavar="ANNOTATED...", nargs=-1, required=True)
grouping_options = _together(
    click.option(
        "--by", metavar="COLUMN", multiple=True, help="The groups to compare. Repeat it to cross."
    ),
    click.option(
        "--cluster",
        metavar="COLUMN",
        help="The unit of the intervals, such as the speaker. Default: the document.",
    ),
    click.option(
        "--weight",
        type=click.Choice(["document", "sentence"]),
        help="What is weighted equally. Default: document.",
    ),
)
row_options = _together(
    click.option(
        "--where",
        metavar="CONDITION",
        multiple=True,
        help="Such as 'party=Labour|SNP', 'year>=1990' or 'title~climate'. Repeatable.",
    ),
    click.option(
        "--drop-duplicates",
        is_flag=True,
        default=None,
        help="Count a text only once in each group.",
    ),
    click.option(
        "--text",
        metavar="COLUMN",
        multiple=True,
        help="The text's column. Default: the one that was annotated.",
    ),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="How to read a date such as 01/02/2024.",
    ),
)
export_option = click.option(
    "--export", metavar="FOLDER", help="Also write every table, figure and the methods there."
)


@click.command()
@annotated_argument
@click.option("-o", "--output", metavar="FILE.html", help="Default: report.html.")
@grouping_options
@click.option("--date", metavar="COLUMN", help="The dates or years, for trends.")
@click.option(
    "--period",
    type=click.Choice(["day", "week", "month", "quarter", "year", "decade"]),
    help="The step of the trends. Default: chosen to suit the dates.",
)
@row_options
@click.option("--estimates", metavar="FILE", help="From `hvtag estimate`: show corrected shares.")
@click.option(
    "--quotes/--no-quotes", default=None, help="Show sentences of the corpus. Default: on."
)
@click.option("--title", metavar="TEXT", help="The page's title.")
@export_option
@quiet_option
def report(**options: Any) -> None:
    """Compare groups and periods on one HTML page.

    ANNOTATED is a file or folder that `hvtag annotate` wrote.

    \b
      hvtag report news.hvtag.csv --by outlet --date date -o report.html
      hvtag report speeches.parquet --by party --cluster speaker --where 'year>=1990'
    """
    _run(hvtag.report, **options)


@click.command()
@annotated_argument
@click.option("-o", "--output", metavar="FILE", help="An .xlsx or .csv. Default: sample.xlsx.")
@click.option("-n", "--size", metavar="N", type=int, help="Sentences to draw. Default: 600.")
@click.option("--seed", metavar="N", type=int, help="Default: 0.")
@click.option("--values", metavar="A,B", help="The values to code. Default: all.")
@click.option(
    "--oversample/--no-oversample",
    default=None,
    help="Favour sentences that may show a rare value. Default: on.",
)
@click.option("--context", metavar="N", type=int, help="Sentences shown on each side. Default: 1.")
@grouping_options
@row_options
@click.option("--model", metavar="FOLDER", help="The bundle that annotated it, if it has moved.")
@quiet_option
def sample(**options: Any) -> None:
    """Draw sentences for people to code.

    It writes a sheet with a codebook, and beside it a design for `hvtag estimate`. It never
    overwrites either.

    \b
      hvtag sample news.hvtag.csv --by outlet -n 600 -o sample.xlsx
    """
    _run(hvtag.sample, **options)


@click.command()
@click.argument("sheets", metavar="SHEET...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE.json", help="Default: NAME.estimates.json.")
@click.option("--design", metavar="FILE", help="Default: the NAME.design.json beside the sheet.")
@click.option("--annotated", metavar="PATH", multiple=True, help="The corpus, if it has moved.")
@grouping_options
@click.option("--skip-blank", is_flag=True, help="Allow uncoded rows between coded ones.")
@export_option
@quiet_option
def estimate(**options: Any) -> None:
    """Check the model against filled sheets, and correct its shares.

    Give one SHEET for each coder. --by, --cluster and --weight default to the sample's.

    \b
      hvtag estimate sample-first.xlsx sample-second.csv
    """
    _run(hvtag.estimate, **options)


def _run(function: Callable[..., object], quiet: bool, **options: Any) -> None:
    findings = function(**given(options))
    if not quiet:
        click.echo(findings)
