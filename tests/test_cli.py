"""Exit statuses, messages and pipes."""

import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import nullcontext

import pytest

import hvtag
from helpers import (
    NATURE,
    SAMPLES,
    cli,
    many_chunks,
    read_jsonl,
    sentences,
    start,
    write_jsonl,
)
from hvtag.cli import annotate
from hvtag.runtime import has_nvidia_gpu

GOOD = json.dumps({"text": NATURE}) + "\n"


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_unparsable_lines_are_kept_aside_with_their_numbers(tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_bytes(f'{GOOD}\n{{"text": "cut\n[1]\n{GOOD}'.encode() + b'{"text": "\xff"}\n')
    done = cli("annotate", source, "--quiet")

    aside = tmp_path / "in.hvtag.jsonl.rejected"
    assert done.returncode == 3
    assert f"3 lines could not be parsed; see {aside}" in done.stderr
    assert [row["hv_row"] for row in read_jsonl(tmp_path / "in.hvtag.jsonl")] == [1, 4]
    kept = [(row["line"], row["content"]) for row in read_jsonl(aside)]
    assert kept == [(3, '{"text": "cut'), (4, "[1]"), (6, '{"text": "\udcff"}')]

    source.write_text(GOOD)
    assert cli("annotate", source).returncode == 0
    assert not aside.exists()


@pytest.mark.parametrize(
    ("good", "bad", "status"), [(0, 2, 1), (1, 100, 3), (1, 101, 1), (10_000, 101, 3)]
)
def test_a_file_fails_past_both_100_lines_and_one_percent(tmp_path, good, bad, status):
    source = tmp_path / "in.jsonl"
    source.write_text('{"text": ""}\n' * good + "oops\n" * bad)
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    assert cli("annotate", source, "-o", output).returncode == status
    assert (output.read_text() == "earlier") == (status == 1)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("row", "arguments", "message"),
    [
        (
            {"id": 1, "LP": NATURE, "TD": NATURE},
            [],
            "LP or TD; name its column with --text. Its columns: id, LP, TD",
        ),
        ({"title": NATURE, "selftext": NATURE}, [], "title or selftext"),
        ({"id": 1, "n": 2}, [], "no text found; name its column with --text. Its columns: id, n"),
        ({"id": 1, "text": NATURE}, ["--text", "txt"], "no column 'txt'. Its columns: id, text"),
        ({"text": {"en": NATURE}}, [], "--text text.en"),
        ({"text": NATURE}, ["--keep", "id"], "--keep: it has no column 'id'"),
        ({"text": NATURE}, ["--match", "("], "not a regular expression"),
        ({"text": NATURE}, ["--shard", "0/4"], "from 1 to N"),
        ({"text": NATURE}, ["--encoding", "klingon"], "unknown encoding"),
        ({"text": NATURE}, ["-o", "out.xlsx"], "outputs are parquet, or jsonl"),
        ({"text": NATURE}, ["-o", "-", "--format", "parquet"], "cannot be streamed"),
        ({"text": NATURE}, ["missing.jsonl"], "missing.jsonl does not exist"),
    ],
)
def test_wrong_usage_says_what_to_do(tmp_path, row, arguments, message):
    write_jsonl(tmp_path / "in.jsonl", [row])
    done = cli("annotate", "in.jsonl", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_an_input_is_never_its_own_output(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": NATURE}])
    (tmp_path / "soft.jsonl").symlink_to(source)
    (tmp_path / "hard.jsonl").hardlink_to(source)
    for name in ("in.jsonl", "soft.jsonl", "hard.jsonl"):
        assert cli("annotate", source, "-o", tmp_path / name, "--replace").returncode == 2
    with source.open() as redirected:
        assert cli("annotate", "-", "-o", source, stdin=redirected).returncode == 2
    with source.open("a") as appended:
        assert start("annotate", source, "-o", "-", stdout=appended).wait() == 2
    assert source.read_text() == GOOD


@pytest.mark.parametrize("piped", [GOOD, f"id;text\n1;{NATURE}\n", f"{NATURE}\n"])
def test_standard_input_goes_to_standard_output(piped):
    done = cli("annotate", "-", "--quiet", input=piped)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["hv_values"] == ["universalism_nature"]


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    run = start("annotate", SAMPLES / "news.jsonl", "-o", pipe, "--quiet")
    assert len(pipe.read_text().splitlines()) == 6
    assert run.wait() == 0
    assert pipe.is_fifo()


def test_a_reader_that_leaves_stops_the_run_silently(tmp_path):
    source = many_chunks(tmp_path / "in.jsonl", 5)
    run = start("annotate", source, "-o", "-", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    run.stdout.readline()
    run.stdout.close()
    assert (run.wait(), run.stderr.read()) == (141, b"")


def test_progress_follows_the_tagging_not_the_reading(tmp_path, monkeypatch):
    steps = []
    monkeypatch.setattr("hvtag.annotation.progress_bar", lambda *_: nullcontext(steps.append))
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": ""}] * 8000)
    hvtag.annotate(source)
    assert steps[:4] == [source.stat().st_size // 4] * 4
    assert sum(steps) == source.stat().st_size


def test_a_terminal_gets_a_progress_bar_unless_quiet(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ({"text": text} for text in sentences(5)))

    def shown(*arguments):
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (24, 100))
        assert start("annotate", source, *arguments, stderr=terminal).wait() == 0
        os.write(terminal, b"$")
        text = ""
        while not text.endswith("$"):
            text += os.read(screen, 65536).decode(errors="replace")
        return text

    assert "%|" in shown()
    assert shown("--quiet") == "$"


@pytest.mark.skipif(has_nvidia_gpu(), reason="needs a machine without a GPU")
def test_cuda_fails_where_there_is_none_and_auto_says_what_it_chose(tmp_path):
    arguments = ["annotate", SAMPLES / "news.jsonl", "-o", tmp_path / "out.jsonl"]
    done = cli(*arguments, "--device", "cuda")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "CUDA cannot be used" in done.stderr
    assert "on cpu, 1 thread;" in cli(*arguments, "--threads", 1).stderr


def test_info_describes_the_model_and_every_column(tag):
    facts = json.loads(cli("info", "--json").stdout)
    (row,) = tag([{"text": NATURE}], per="sentence")
    assert list(facts["columns"]) == list(row)
    assert facts["model"] == row["hv_model"]
    assert facts["model"] in cli("--version").stdout
    assert "Attained is not approved of" in cli("info").stdout


def test_flags_and_keywords_share_their_names():
    flags = {parameter.name for parameter in annotate.params} - {"inputs", "output"}
    assert flags == set(hvtag.Options.__struct_fields__)


def test_annotate_needs_no_training_library_and_no_network(tmp_path):
    done = python(
        "import os, sys, hvtag\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(9))\n"
        "hvtag.annotate(sys.argv[1], sys.argv[2])\n"
        "print({'torch', 'transformers', 'hvtag_training'} & set(sys.modules),"
        " os.environ['ORT_DISABLE_TELEMETRY'])",
        *(SAMPLES / "speeches.csv", tmp_path / "out.parquet"),
    )
    assert (done.returncode, done.stdout) == (0, "set() 1\n")


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["train", "--data", "x"], "[train]"),
        (["export", "x", "-o", "y"], "[train]"),
        (["annotate", SAMPLES / "news.jsonl", "-o", "-", "--ray", "auto"], "[ray]"),
    ],
)
def test_a_missing_extra_is_named(arguments, extra):
    code = "import sys; sys.modules.update(torch=None, ray=None); import hvtag.__main__"
    done = python(code, *arguments)
    assert done.returncode == 2
    assert extra in done.stderr
