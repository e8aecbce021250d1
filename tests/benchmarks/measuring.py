"""What the benchmarks share: their input, and a timed run of the real command."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hvtag.cpus import usable_cpus
from hvtag.formats import decompressed
from hvtag.sentences import split

HVTAG = [sys.executable, "-m", "hvtag"]
# A child's peak starts from its parent's size, so a small process stands between them.
WATCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Measure(NamedTuple):
    seconds: float
    peak_mb: float


def measure(*command: Any) -> Measure:
    started = time.perf_counter()
    peak_kb = subprocess.check_output([sys.executable, "-S", "-c", WATCHER, *map(str, command)])
    return Measure(time.perf_counter() - started, int(peak_kb) * 1024 / 1e6)


def annotate(*arguments: Any) -> Measure:
    return measure(*HVTAG, "annotate", "--quiet", *arguments)


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        yield from map(json.loads, decompressed(file))


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def distinct_sentences(corpus: Path, count: int) -> list[str]:
    found: dict[str, None] = {}
    for row in read_rows(corpus):
        found.update(dict.fromkeys(row["text"][start:end] for start, end in split(row["text"])))
        if len(found) >= count:
            return list(found)[:count]
    raise SystemExit(f"{corpus} has only {len(found)} distinct sentences")


def machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    flags = [flag for flag in ("avx2", "avx512f", "avx512_vnni", "avx_vnni") if f" {flag} " in cpu]
    name = re.findall(r"model name\s*: (.*)", cpu)[:1]
    return ", ".join([*name, f"{usable_cpus()} cores", *flags])
