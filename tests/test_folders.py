"""`hvtag annotate incoming/ -o tagged/`, night after night."""

import os
import threading
import time

import duckdb
import pyarrow.parquet as pq
import pytest

import hvtag
from helpers import NATURE, RULES, cli, read_jsonl, write_jsonl
from hvtag.errors import UsageError


@pytest.fixture
def incoming(tmp_path):
    write_jsonl(tmp_path / "incoming/a.jsonl", [{"text": NATURE}])
    write_jsonl(tmp_path / "incoming/2024/b.jsonl", [{"text": RULES}])
    return tmp_path / "incoming"


@pytest.fixture
def night(incoming, tmp_path):
    def night(settle=0, **options):
        return hvtag.annotate(incoming, f"{tmp_path}/tagged/", settle=settle, **options)

    return night


def test_only_new_or_changed_files_are_done(incoming, night, tmp_path):
    assert night().done == ["a.jsonl", "2024/b.jsonl"]
    assert read_jsonl(tmp_path / "tagged/2024/b.hvtag.jsonl")[0]["hv_file"] == "2024/b.jsonl"
    assert night().done == []

    os.utime(incoming / "a.jsonl", (0, 0))
    write_jsonl(incoming / "2024/b.jsonl", [{"text": RULES.upper()}])
    write_jsonl(incoming / "c.jsonl", [{"text": NATURE}])
    summary = night()
    assert (summary.done, summary.unchanged) == (["c.jsonl", "2024/b.jsonl"], ["a.jsonl"])

    (tmp_path / "tagged/c.hvtag.jsonl").unlink()
    assert night().done == ["c.jsonl"]


@pytest.mark.parametrize("output", ["incoming/", "incoming/out/", "incoming/all.jsonl"])
def test_outputs_are_never_taken_for_inputs(incoming, tmp_path, output):
    hvtag.annotate(incoming / "a.jsonl", incoming / "by-hand.jsonl")
    for _ in range(2):
        summary = hvtag.annotate(incoming, f"{tmp_path}/{output}", settle=0)
        assert (summary.done or summary.unchanged) == ["a.jsonl", "2024/b.jsonl"]
        assert not summary.failed


def test_a_bad_file_stops_no_other(incoming, tmp_path):
    (incoming / "0-cut.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    (incoming / "1-no-text.csv").write_text("a,b\n1,2\n")
    (incoming / f"{'long' * 60}.txt").write_text("Yes.")
    (incoming / "some-bad.jsonl").write_text('{"text": "Yes."}\noops\n')
    for _ in range(2):
        done = cli("annotate", incoming, "-o", f"{tmp_path}/tagged/", "--settle", 0, "--quiet")
        assert done.returncode == 4
        assert "0-cut.jsonl.gz" in done.stderr and "1-no-text.csv" in done.stderr
    outputs = sorted(path.name for path in (tmp_path / "tagged").rglob("*.jsonl"))
    assert outputs == ["a.hvtag.jsonl", "b.hvtag.jsonl", "some-bad.hvtag.jsonl"]


def test_a_file_open_for_writing_waits_for_the_next_run(incoming, night):
    with (incoming / "a.jsonl").open("a"):
        assert night().deferred == ["a.jsonl"]
        # A file that the user names is done whatever its state.
        assert hvtag.annotate(incoming / "a.jsonl").done == ["a.jsonl"]
    assert night().done == ["a.jsonl"]


def test_a_growing_file_waits_for_the_next_run(incoming, night):
    stop = threading.Event()

    def grow():
        while not stop.is_set():
            with (incoming / "a.jsonl").open("a") as file:
                file.write('{"text": ""}\n')
            time.sleep(0.01)

    (writer := threading.Thread(target=grow)).start()
    try:
        summary = night(settle=0.5)
    finally:
        stop.set()
        writer.join()
    assert (summary.deferred, summary.done) == (["a.jsonl"], ["2024/b.jsonl"])


def test_other_options_never_mix_into_a_folder(night):
    with pytest.raises(hvtag.HvtagError, match="typo"):
        night(text="typo")
    night()
    assert night(threads=1, mode=hvtag.info()["default_mode"]).exit_status == 0
    with pytest.raises(UsageError, match='per was "document" and is now "sentence"'):
        night(per="sentence")


def test_another_model_never_mixes_into_a_folder(night, bundle_copy):
    night()
    with (bundle_copy / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    with pytest.raises(UsageError, match="model was"):
        night(model=bundle_copy)


def test_two_inputs_never_share_an_output(incoming, night, tmp_path):
    (incoming / "a.csv").write_text("text\nYes.\n")
    assert "rename one" in str(night(format="jsonl").failed)
    (incoming / "a.csv").unlink()
    assert "rename the input" in str(night(format="jsonl").failed)
    assert read_jsonl(tmp_path / "tagged/a.hvtag.jsonl")[0]["text"] == "Yes."


def test_a_namesake_from_another_folder_overwrites_nothing_but_a_moved_input_is_known(
    incoming, night, tmp_path
):
    night()
    namesake = write_jsonl(tmp_path / "tuesday/a.jsonl", [{"text": RULES}])
    with pytest.raises(UsageError, match="is the output of"):
        hvtag.annotate(namesake, tmp_path / "tagged")
    moved = incoming.rename(tmp_path / "moved")
    assert len(hvtag.annotate(moved, tmp_path / "tagged").unchanged) == 2
    write_jsonl(moved / "a.jsonl", [{"text": RULES}])
    assert hvtag.annotate(moved, tmp_path / "tagged", settle=0).done == ["a.jsonl"]


def test_parquet_outputs_read_as_one_table_as_keys_come_and_go(incoming, night, tmp_path):
    write_jsonl(incoming / "n1.jsonl", [{"text": "", "edited": False, "gone": 1, "flair": None}])
    night(format="parquet")
    write_jsonl(incoming / "n2.jsonl", [{"text": "", "edited": 15, "flair": "x", "new": 0.5}])
    night(format="parquet")

    query = (
        f"SELECT edited, gone, flair, new FROM '{tmp_path}/tagged/**/*.parquet' ORDER BY hv_file"
    )
    assert duckdb.sql(query).fetchall()[2:] == [("false", 1, None, None), ("15", None, "x", 0.5)]
    assert pq.read_table(tmp_path / "tagged").num_rows == 4


def test_a_folder_of_texts_becomes_one_table(tmp_path):
    (tmp_path / "texts").mkdir()
    for number in range(150):
        (tmp_path / f"texts/{number:03}.txt").write_text(f"Speech {number} is short.")
    (tmp_path / "texts/photo.png").write_bytes(b"\x89PNG")
    hvtag.annotate(tmp_path / "texts", tmp_path / "all.jsonl")
    rows = read_jsonl(tmp_path / "all.jsonl")
    assert [row["hv_file"] for row in rows] == [f"{number:03}.txt" for number in range(150)]
