"""Threads and shards."""

import os

import polars as pl
import pytest

import hvtag
from helpers import many_chunks, read_jsonl, start, write_jsonl
from hvtag.cpus import usable_cpus
from hvtag.errors import UsageError


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"proc/self/cgroup": "0::/", "cpu.max": "max 100000"}, 64),
        ({"proc/self/cgroup": "0::/", "cpu.max": "150000 100000"}, 2),
        ({"proc/self/cgroup": "0::/a/b", "a/cpu.max": "3 1", "a/b/cpu.max": "8 1"}, 3),
        ({"proc/self/cgroup": "0::/", "cpu.max": "99 1"}, 64),
        (
            {
                "proc/self/cgroup": "5:memory:/x\n4:cpu,cpuacct:/x",
                "cpu,cpuacct/cpu.cfs_quota_us": "400000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            4,
        ),
    ],
)
def test_threads_follow_affinity_and_quota(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    for name, content in files.items():
        path = tmp_path / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content + "\n")
    assert usable_cpus(tmp_path) == expected


def test_shards_of_a_file_add_up_to_the_whole(tmp_path):
    source = many_chunks(tmp_path / "in.jsonl", 5)
    hvtag.annotate(source, keep="id")
    for index in (1, 2, 3):
        hvtag.annotate(source, keep="id", shard=f"{index}/3")
    shards = [read_jsonl(tmp_path / f"in.hvtag.{index}-of-3.jsonl") for index in (1, 2, 3)]
    assert sorted(map(len, shards)) == [20, 40, 40]
    together = sorted((row for shard in shards for row in shard), key=lambda row: row["hv_row"])
    assert together == read_jsonl(tmp_path / "in.hvtag.jsonl")


def test_one_shard_cannot_overwrite_another(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": "Yes."}])
    hvtag.annotate(source, tmp_path / "out.jsonl", shard="1/2")
    with pytest.raises(UsageError, match="is shard 1/2"):
        hvtag.annotate(source, tmp_path / "out.jsonl", shard="2/2")


def test_shards_fill_one_folder_at_once(tmp_path):
    for number in range(12):
        write_jsonl(tmp_path / f"in/{number}.jsonl", [{"text": "Yes.", f"key{number}": 1}])
    arguments = ["annotate", "in", "-o", "out/", "--format", "parquet", "--settle", 0, "--quiet"]
    runs = [start(*arguments, "--shard", f"{index}/3", cwd=tmp_path) for index in (1, 2, 3)]
    assert [run.wait() for run in runs] == [0, 0, 0]

    assert (
        pl.read_parquet(tmp_path / "out/*.parquet").select(pl.col("^key.*$")).sum().row(0)
        == (1,) * 12
    )
    assert len(hvtag.annotate(tmp_path / "in", tmp_path / "out", format="parquet").unchanged) == 12
