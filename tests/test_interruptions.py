"""Kills, full disks and overlapping runs."""

import resource
import signal

import pytest

import hvtag
from helpers import cli, many_chunks, parts, paused_midway, read_jsonl, write_jsonl

CHUNKS = 12


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return many_chunks(tmp_path_factory.mktemp("corpus") / "in.jsonl", CHUNKS)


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
    tagged = []
    tag = hvtag.tagger.Tagger.tag
    monkeypatch.setattr(
        hvtag.tagger.Tagger, "tag", lambda self, groups: tagged.extend(groups) or tag(self, groups)
    )
    hvtag.annotate(source, output)
    assert len(tagged) == CHUNKS - stored
    assert output.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob(".*"))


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
