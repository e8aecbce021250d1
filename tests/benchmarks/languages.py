"""How much of each language the check refuses, on parallel sentences such as NTREX's."""

import time
from pathlib import Path

import click
from measuring import read_rows

from hvtag.documents import prepare
from hvtag.language import foreign
from hvtag.options import Options


@click.command(help=__doc__)
@click.argument("parallel", type=click.Path(exists=True, path_type=Path))
def main(parallel: Path) -> None:
    rows = list(read_rows(parallel))
    for language in (name for name in rows[0] if len(name) == 2):
        refused = sum(prepare(row[language], Options()).status == "not_english" for row in rows)
        print(f"{language}: {refused / len(rows):.2%} refused")
    started = time.perf_counter()
    for row in rows:
        foreign([row["en"]])
    print(f"{(time.perf_counter() - started) / len(rows) * 1e6:.0f} microseconds a sentence")


if __name__ == "__main__":
    main()
