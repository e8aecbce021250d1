"""Every format to every format, with carried fields intact."""

import csv
import datetime
import decimal
import io
import itertools
from compression import zstd

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import hvtag
from helpers import NATURE, RULES, cli, read_csv, read_jsonl, write_jsonl
from hvtag.fields import to_json, to_text

FRAME = pl.DataFrame({"id": ["007", "NA"], "text": [f'"Well," é\t{NATURE}\n{RULES}', "12"]})
SAVE = {
    "jsonl": FRAME.write_ndjson,
    "csv": FRAME.write_csv,
    "tsv": lambda path: FRAME.write_csv(path, separator="\t"),
    "parquet": FRAME.write_parquet,
}
LOAD = {
    "jsonl": pl.read_ndjson,
    "jsonl.gz": pl.read_ndjson,
    "csv": lambda path: pl.read_csv(path, schema_overrides=FRAME.schema),
    "tsv.zst": lambda path: pl.read_csv(
        zstd.decompress(path.read_bytes()), separator="\t", schema_overrides=FRAME.schema
    ),
    "parquet": pl.read_parquet,
}


@pytest.mark.parametrize(("source", "target"), list(itertools.product(SAVE, LOAD)))
def test_any_format_gives_any_other(tmp_path, source, target):
    SAVE[source](tmp_path / f"in.{source}")
    hvtag.annotate(tmp_path / f"in.{source}", tmp_path / f"out.{target}")
    differing = ["hv_file", "hv_values"]
    written = LOAD[target](tmp_path / f"out.{target}").drop(differing)
    expected = hvtag.annotate_frame(FRAME).drop(differing)
    # polars shuffles the keys of wide JSON objects.
    assert_frame_equal(written, expected, check_column_order="jsonl" not in target)


@pytest.mark.parametrize("keep", [None, "id,a,b,c,d"])
def test_json_numbers_keep_their_spelling(tmp_path, keep):
    fields = (
        '"id":9007199254740993,"a":1.10,"b":[1e400,{"x":0.12345678901234567890}],"c":NaN,"d":null'
    )
    (tmp_path / "in.jsonl").write_text(f'{{{fields},"text":"Yes."}}\n')
    hvtag.annotate(tmp_path / "in.jsonl", keep=keep)
    assert (tmp_path / "in.hvtag.jsonl").read_text().startswith(f"{{{fields},")


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("per", ["document", "sentence"])
def test_a_lone_surrogate_is_scored_counted_and_written(tmp_path, format, per):
    source = write_jsonl(
        tmp_path / "in.jsonl", [{"k\udc00": "\ud83d", "text": f"{NATURE[:-1]}\ud83d"}]
    )
    output = tmp_path / f"out.{format}"
    summary = hvtag.annotate(source, output, per=per)
    assert (summary.counts["repaired_texts"], summary.counts["ok"]) == (1, 1)
    if format == "jsonl":
        assert read_jsonl(output)[0]["k\udc00"] == "\ud83d"
    else:
        assert getattr(pl, f"read_{format}")(output)["k\\udc00"].to_list() == ["\\ud83d"]


def uneven_rows():
    """What changes does so in a later chunk."""
    early = {"text": "", "edited": False, "big": 9007199254740993, "score": 1, "none": None}
    late = {"text": "", "edited": 1500000000, "big": 0.5, "score": 0.5, "late": {"a": [1]}}
    return [*[early] * 2000, late]


def test_parquet_widens_for_late_keys_and_falls_back_to_text_for_mixed_types(tmp_path):
    hvtag.annotate(write_jsonl(tmp_path / "in.jsonl", uneven_rows()), format="parquet")
    table = pl.read_parquet(tmp_path / "in.hvtag.parquet")
    assert table.columns[:7] == ["text", "edited", "big", "score", "none", "late", "hv_file"]
    assert table[[0, 2000], 1:6].rows() == [
        ("false", "9007199254740993", 1.0, None, None),
        ("1500000000", "0.5", 0.5, None, '{"a":[1]}'),
    ]
    assert table.schema["hv_face_p"] == pl.Float64


def test_csv_widens_for_late_keys_or_in_a_pipe_names_them(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", uneven_rows())
    hvtag.annotate(source, format="csv")
    rows = read_csv(tmp_path / "in.hvtag.csv")
    assert [(row["late"], row["edited"], row["hv_row"]) for row in rows[-2:]] == [
        ("", "false", "2000"),
        ('{"a":[1]}', "1500000000", "2001"),
    ]
    done = cli("annotate", source, "-o", "-", "--format", "csv")
    assert done.returncode == 1
    assert "'late' appears after the header" in done.stderr


def test_parquet_columns_keep_their_types(tmp_path):
    table = pa.table(
        {
            "id": pa.array([2**64 - 1, None], pa.uint64()),
            "at": pa.array([1_000_000_001, 2], pa.timestamp("ns", "UTC")),
            "day": [datetime.date(2024, 3, 1), None],
            "price": [decimal.Decimal("1.10"), None],
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "tags": [[{"n": 1}], []],
            "blob": [b"\xff", b""],
            "text": [f"{NATURE} {RULES}", None],
        }
    )
    pq.write_table(table, source := tmp_path / "in.parquet", row_group_size=1)
    output = tmp_path / "in.hvtag.parquet"
    hvtag.annotate(source)
    assert_frame_equal(pl.read_parquet(output)[:, :8], pl.read_parquet(source))
    assert pq.read_schema(output).types[:8] == pq.read_schema(source).types
    hvtag.annotate(source, per="sentence")
    assert_frame_equal(pl.read_parquet(output)[:, :7], pl.read_parquet(source)[[0, 0, 1], :7])

    hvtag.annotate(source, format="jsonl")
    first = list(read_jsonl(tmp_path / "in.hvtag.jsonl")[0].values())
    assert first[:7] == [
        2**64 - 1,
        "1970-01-01 00:00:01.000000001Z",
        "2024-03-01",
        1.1,
        "a",
        [{"n": 1}],
        "/w==",
    ]


def test_text_that_hvtag_puts_in_a_cell_is_no_formula(tmp_path):
    row = {"=key": "@SUM(A1)", "n": -5, "s": "-5", "text": '=HYPERLINK("x") is safe.'}
    hvtag.annotate(write_jsonl(tmp_path / "+a.jsonl", [row]), tmp_path / "out.csv", per="sentence")
    (written,) = read_csv(tmp_path / "out.csv")
    cells = [written[name] for name in ("'=key", "n", "s", "hv_file", "hv_text")]
    assert cells == ["'@SUM(A1)", "-5", "-5", "'+a.jsonl", "'" + row["text"]]


def test_cells_that_were_cells_come_out_as_they_went_in(tmp_path):
    (tmp_path / "in.tsv").write_text(lines := '=sum\ttext\n=A1+A2\t"We agree\n-\tto "differ"\n')
    hvtag.annotate(tmp_path / "in.tsv")
    written = csv.reader(
        io.StringIO((tmp_path / "in.hvtag.tsv").read_text()), "excel-tab", quoting=csv.QUOTE_NONE
    )
    assert [row[:2] for row in written] == [line.split("\t") for line in lines.splitlines()]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_input_without_rows_gives_the_header(tmp_path, format):
    (tmp_path / "in.csv").write_text("id,text\n")
    hvtag.annotate(tmp_path / "in.csv", format=format)
    table = getattr(pl, f"read_{format}")(tmp_path / f"in.hvtag.{format}")
    assert (table.height, table.columns[:3]) == (0, ["id", "text", "hv_file"])


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_sentences_stay_in_order_across_blocks(tmp_path, format):
    rows = [{"id": 1, "html": "x" * 3_000_000, "text": "Go on. " * 5}, {"id": 2, "text": "Stop."}]
    source = write_jsonl(tmp_path / "in.jsonl", rows[::-1])
    hvtag.annotate(source, output := tmp_path / f"out.{format}", per="sentence")
    written = LOAD[format](output).select(pl.col("id").cast(int), "hv_start")
    assert written.rows() == [(2, 0), (1, 0), (1, 7), (1, 14), (1, 21), (1, 28)]


def test_a_private_output_stays_private_when_redone(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": NATURE}])
    (output := tmp_path / "out.jsonl").touch(0o600)
    hvtag.annotate(source, output)
    assert (output.stat().st_mode & 0o777, len(read_jsonl(output))) == (0o600, 1)


@given(st.floats() | st.integers() | st.booleans())
@example(float("nan"))
@example(float("-inf"))
def test_a_number_has_one_spelling_in_text_and_in_json(number):
    assert to_text(number) == to_json(number)
