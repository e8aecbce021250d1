"""How many CPUs this process may really use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path


def usable_cpus(root: Path = Path("/")) -> int:
    """The smaller of the CPU affinity and the tightest cgroup quota."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([affinity or 1, *_quotas(root)])


def chunks_at_once(threads: int) -> int:
    """Enough that while one chunk is in the model, the next is being split and tokenized."""
    return 2 + threads // 4


def _quotas(root: Path) -> Iterator[int]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, group = line.split(":", 2)
        # cgroup v2 names no controller; v1 mounts each set of controllers on its own.
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        leaf = Path(group.lstrip("/"))
        for level in (leaf, *leaf.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            with suppress(OSError):
                quota, period = " ".join((folder / name).read_text() for name in files).split()
                if quota not in ("max", "-1"):
                    yield ceil(int(quota) / int(period))
