"""Time and peak memory for one text in each format and shape, and through the Python API."""

import gzip
import sys
import tempfile
from collections.abc import Iterable
from compression import zstd
from pathlib import Path
from typing import Any

import click
import polars as pl
from measuring import Measure, annotate, machine, measure, read_rows, write_rows

from hvtag.sentences import split

IN_MEMORY = "import sys, hvtag, polars; hvtag.annotate_frame(polars.read_parquet(sys.argv[1]))"
ONE_A_CALL = "import sys, hvtag; [hvtag.annotate_texts(line) for line in open(sys.argv[1])]"
POST_WORDS = 8
WIDE_COLUMNS = 200
LONG_DOCUMENTS = 3
FEW = 1000


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--documents", default=700, show_default=True)
@click.option("--ray", metavar="ADDRESS", help="Also time this cluster.")
def main(corpus: Path, documents: int, ray: str | None) -> None:
    rows = list(read_rows(corpus))[-documents:]
    sentences = [row["text"][start:end] for row in rows for start, end in split(row["text"])]
    print(f"{len(rows):,} documents, {len(sentences):,} sentences of {corpus.name}; {machine()}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        jsonl, *formats = _in_every_format(rows, folder)
        base = annotate(jsonl)

        def report(name: str, result: Measure, is_whole: bool = True) -> None:
            share = f", {base.seconds / result.seconds:.0%} of the JSONL rate" if is_whole else ""
            print(f"{name}: {result.seconds:.2f} s, {result.peak_mb:.0f} MB{share}", flush=True)

        report("JSONL", base)
        for path in (*formats, *_in_every_shape(sentences, folder)):
            report(path.name, annotate(path))
        report("JSONL, per sentence", annotate(jsonl, "--per", "sentence"))
        report("annotate_frame", measure(sys.executable, "-c", IN_MEMORY, folder / "a.parquet"))
        if ray:
            report("Ray", annotate(jsonl, "--ray", ray))

        tiny = _as_files(sentences, folder / "tiny")
        report("a file for each sentence, to one CSV", annotate(tiny, "-o", folder / "tiny.csv"))
        to_folder = (_as_files((row["text"] for row in rows), folder / "texts"), "--settle", 0)
        report("a file for each document, to a folder", annotate(*to_folder))
        report("that folder with nothing new", annotate(*to_folder), is_whole=False)

        few = _as_files(sentences[:FEW], folder / "few")
        report(f"{FEW} tiny files to a folder", annotate(few, "--settle", 0), is_whole=False)
        (folder / "lines").write_text("\n".join(" ".join(s.split()) for s in sentences[:FEW]))
        calls = measure(sys.executable, "-c", ONE_A_CALL, folder / "lines")
        report(f"{FEW} calls of annotate_texts", calls, is_whole=False)
        tenth = write_rows(folder / "tenth.jsonl", rows[::10])
        report("a tenth of the JSONL", annotate(tenth), is_whole=False)
        one = write_rows(folder / "one.jsonl", [{"text": "We must protect our rivers."}])
        report("one sentence", annotate(one), is_whole=False)


def _in_every_format(rows: list[dict[str, Any]], folder: Path) -> list[Path]:
    jsonl = write_rows(folder / "a.jsonl", rows)
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(jsonl.read_bytes()))
    (folder / "a.jsonl.zst").write_bytes(zstd.compress(jsonl.read_bytes()))
    frame = pl.DataFrame(rows, infer_schema_length=None)
    frame.write_csv(folder / "a.csv")
    frame.write_parquet(folder / "a.parquet")
    return [jsonl, *sorted(set(folder.iterdir()) - {jsonl})]


def _in_every_shape(sentences: list[str], folder: Path) -> list[Path]:
    words = " ".join(sentences).split()
    posts = (" ".join(words[n : n + POST_WORDS]) for n in range(0, len(words), POST_WORDS))
    books = (" ".join(sentences[n::LONG_DOCUMENTS]) for n in range(LONG_DOCUMENTS))
    answers = {f"q{n}": pl.row_index() * n % 97 for n in range(1, WIDE_COLUMNS)}
    pl.DataFrame({"text": sentences}).with_columns(**answers).write_csv(folder / "wide.csv")
    return [
        write_rows(folder / "posts.jsonl", ({"text": text} for text in posts)),
        write_rows(folder / "long.jsonl", ({"text": text} for text in books)),
        folder / "wide.csv",
    ]


def _as_files(texts: Iterable[str], folder: Path) -> Path:
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    return folder


if __name__ == "__main__":
    main()
