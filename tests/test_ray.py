import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import hvtag
from helpers import NATURE, ROOT, cli, many_chunks, paused_midway, write_jsonl


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # bind to loopback only
        command = [sys.executable, ROOT / "tests/local_cluster.py"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as head:
            head.address = head.stdout.readline().strip()
            assert head.address.startswith("127.0.0.1:")
            yield head


def kill_a_busy_worker(cluster):
    for process in psutil.Process(cluster.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(part.startswith("ray::") and "_work" in part for part in process.cmdline()):
                process.kill()
                return True
    return False


def test_a_killed_worker_changes_no_byte(cluster, tmp_path):
    source = many_chunks(tmp_path / "in.jsonl", 12, texts_per_chunk=100)
    hvtag.annotate(source, tmp_path / "local.parquet")
    run = paused_midway(source, tmp_path / "ray.parquet", "--ray", cluster.address)
    run.send_signal(signal.SIGCONT)
    while not kill_a_busy_worker(cluster):
        assert run.poll() is None
    assert run.wait(120) == 0, run.stderr.read()
    assert (tmp_path / "ray.parquet").read_bytes() == (tmp_path / "local.parquet").read_bytes()


def test_a_folder_is_spread_with_the_same_output(cluster, tmp_path):
    for number in range(80):
        write_jsonl(tmp_path / f"in/{number}.jsonl", [{"n": 1.5, "text": f"{number} {NATURE}"}])
    hvtag.annotate(tmp_path / "in", tmp_path / "local", settle=0)
    done = cli("annotate", "in", "-o", "ray/", "--ray", cluster.address, "--quiet", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    local, spread = (
        {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.jsonl")}
        for name in ("local", "ray")
    )
    assert len(spread) == 80
    assert spread == local


def test_cuda_on_a_cluster_without_a_gpu_fails_rather_than_waits(cluster, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": NATURE}])
    done = cli("annotate", source, "--ray", cluster.address, "--device", "cuda")
    assert done.returncode == 1
    assert "has no GPU" in done.stderr
