"""Time and peak memory for each format, the Python API, and small and large inputs."""

import gzip
import sys
import tempfile
from pathlib import Path

import click
import polars as pl
from measuring import Measure, annotate, machine, measure, read_rows, write_rows

from hvtag.formats import zstd
from hvtag.sentences import split

IN_MEMORY = "import sys, hvtag, polars; hvtag.annotate_frame(polars.read_parquet(sys.argv[1]))"


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--documents", default=700, show_default=True)
@click.option("--ray", metavar="ADDRESS", help="Also time this cluster.")
def main(corpus: Path, documents: int, ray: str | None) -> None:
    rows = list(read_rows(corpus))[-documents:]
    sentences = sum(len(split(row["text"])) for row in rows)
    print(f"{len(rows):,} documents, {sentences:,} sentences of {corpus.name}; {machine()}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        jsonl = _save_in_every_format(rows, folder)
        base = annotate(jsonl)

        def report(name: str, result: Measure, is_whole: bool = True) -> None:
            share = f", {base.seconds / result.seconds:.0%} of the JSONL rate" if is_whole else ""
            print(f"{name}: {result.seconds:.2f} s, {result.peak_mb:.0f} MB{share}", flush=True)

        report("JSONL", base)
        for name in ("a.jsonl.gz", "a.jsonl.zst", "a.csv", "a.tsv", "a.parquet"):
            report(name, annotate(folder / name))
        report("JSONL, per sentence", annotate(jsonl, "--per", "sentence"))
        report("text files to one file", annotate(folder / "texts", "-o", folder / "texts.csv"))
        to_folder = (folder / "texts", "-o", f"{folder}/tagged/", "--settle", 0)
        report("text files to a folder", annotate(*to_folder))
        report("annotate_frame", measure(sys.executable, "-c", IN_MEMORY, folder / "a.parquet"))
        if ray:
            report("Ray", annotate(jsonl, "--ray", ray))

        report("that folder with nothing new", annotate(*to_folder), is_whole=False)
        one = write_rows(folder / "one.jsonl", [{"text": "We must protect our rivers."}])
        report("one sentence", annotate(one), is_whole=False)
        tenth = write_rows(folder / "tenth.jsonl", rows[::10])
        report("a tenth of the JSONL", annotate(tenth), is_whole=False)


def _save_in_every_format(rows: list[dict[str, object]], folder: Path) -> Path:
    jsonl = write_rows(folder / "a.jsonl", rows)
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(jsonl.read_bytes()))
    (folder / "a.jsonl.zst").write_bytes(zstd.compress(jsonl.read_bytes()))
    frame = pl.DataFrame(rows, infer_schema_length=None)
    frame.write_csv(folder / "a.csv")
    frame.write_csv(folder / "a.tsv", separator="\t")
    frame.write_parquet(folder / "a.parquet")
    (folder / "texts").mkdir()
    for number, text in enumerate(frame["text"]):
        (folder / f"texts/{number}.txt").write_text(text)
    return jsonl


if __name__ == "__main__":
    main()
