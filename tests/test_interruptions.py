"""Kills, full disks and overlapping runs."""

import resource
import signal
from unittest.mock import Mock

import pytest

import hvtag
from helpers import cli, many_chunks, parts, paused_midway, read_jsonl, sentences, write_jsonl
from hvtag.reading import chunks
from hvtag.running import assignment
from hvtag.tagger import Tagger

CHUNKS = 12


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return many_chunks(tmp_path_factory.mktemp("corpus") / "in.jsonl", CHUNKS)


def watch_tagging(monkeypatch):
    tagged, tag = [], Tagger.tag
    monkeypatch.setattr(
        Tagger, "tag", lambda self, groups: tagged.extend(groups) or tag(self, groups)
    )
    return tagged


@pytest.mark.parametrize(
    ("name", "kill"),
    [("o.jsonl", signal.SIGKILL), ("o.csv.gz", signal.SIGTERM), ("o.parquet", signal.SIGINT)],
)
def test_a_killed_run_resumes_to_the_same_bytes(source, tmp_path, monkeypatch, name, kill):
    hvtag.annotate(source, whole := tmp_path / "whole" / name)
    run = paused_midway(source, output := tmp_path / name)
    run.send_signal(kill)
    run.send_signal(signal.SIGCONT)
    assert run.wait() in (-kill, 128 + kill)
    assert not output.exists()

    stored = len(parts(tmp_path))
    tagged = watch_tagging(monkeypatch)
    hvtag.annotate(source, output)
    assert len(tagged) == CHUNKS - stored
    assert output.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_tiny_files_are_saved_together_and_resume(tmp_path, monkeypatch):
    for number, text in enumerate(sentences(35)):
        write_jsonl(tmp_path / f"in/{number}.jsonl", [{"text": text}])
    hvtag.annotate(tmp_path / "in", output := tmp_path / "out.csv")
    whole = output.read_bytes()

    monkeypatch.setattr(chunks, "CHUNK_ROWS", 10)
    with monkeypatch.context() as broken, pytest.raises(KeyboardInterrupt):
        broken.setattr(assignment.Assignment, "finish", Mock(side_effect=KeyboardInterrupt))
        hvtag.annotate(tmp_path / "in", output)
    assert len(parts(tmp_path)) == 3

    tagged = watch_tagging(monkeypatch)
    monkeypatch.setattr(assignment, "read_record", read := Mock(wraps=assignment.read_record))
    hvtag.annotate(tmp_path / "in", output)
    assert (len(tagged), output.read_bytes()) == (5, whole)
    assert read.call_count == 1  # it lists every input, so once for each would be quadratic


def test_parts_of_other_options_or_another_input_are_not_used(tmp_path):
    source = many_chunks(tmp_path / "in.jsonl", CHUNKS)
    output = tmp_path / "out.jsonl"
    (run := paused_midway(source, output)).kill()
    run.wait()
    hvtag.annotate(source, output, keep="id")
    assert not any("pad" in row for row in read_jsonl(output))

    (run := paused_midway(source, output)).kill()
    run.wait()
    hvtag.annotate(write_jsonl(source, [{"text": "Changed."}]), output)
    assert [row["text"] for row in read_jsonl(output)] == ["Changed."]


def test_a_write_that_fails_spoils_nothing_and_resumes(source, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    (output := tmp_path / "out.jsonl").write_text("earlier")
    done = cli("annotate", source, "-o", output, preexec_fn=little_room)
    assert (done.returncode, output.read_text()) == (1, "earlier")
    assert "Traceback" not in done.stderr
    assert len(parts(tmp_path)) == CHUNKS

    hvtag.annotate(source, output)
    hvtag.annotate(source, tmp_path / "whole.jsonl")
    assert output.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["out.jsonl", "tagged"])
def test_a_second_run_leaves_with_75_until_the_first_dies(source, tmp_path, name):
    (tmp_path / "tagged").mkdir()
    first = paused_midway(source, tmp_path / name)
    try:
        second = cli("annotate", source, "-o", tmp_path / name)
    finally:
        first.kill()
        first.wait()
    assert second.returncode == 75
    assert "another run is writing" in second.stderr
    assert cli("annotate", source, "-o", tmp_path / name).returncode == 0
