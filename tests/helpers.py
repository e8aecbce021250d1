"""Small tools that many tests share."""

import csv
import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
HVTAG = [sys.executable, "-m", "hvtag"]

NATURE = "We must protect our forests, rivers and wildlife."
RULES = "Those who break the law will be punished."
PLAIN = "The number 12 bus now stops outside the library."


def cli(*arguments, **keywords):
    keywords = {"capture_output": True, "encoding": "utf-8", "timeout": 120, **keywords}
    return subprocess.run([*HVTAG, *map(str, arguments)], **keywords)


def start(*arguments, **keywords):
    def heed_ctrl_c():
        # A test run in the background would pass on its own deafness to SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen([*HVTAG, *map(str, arguments)], preexec_fn=heed_ctrl_c, **keywords)


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_csv(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def record_of(output):
    return json.loads(Path(f"{output}.run.json").read_text())


def carried(row):
    return {name: value for name, value in row.items() if not name.startswith("hv_")}


def sentences(count, seed=0):
    """Invented sentences of many lengths."""
    choose = random.Random(seed)
    who = ["The council", "Our neighbours", "The old judge", "A young nurse", "The army"]
    did = ["defended", "ignored", "praised", "threatened", "paid for"]
    what = ["the forest", "the law", "our freedom", "the poor", "its own profits", "the church"]
    tails = [" again", " in the spring", " before the vote", " with great care", " as promised"]
    return [
        f"{choose.choice(who)} {choose.choice(did)} {choose.choice(what)}"
        f"{''.join(choose.sample(tails, choose.randrange(5)))}."
        for _ in range(count)
    ]


def many_chunks(path, chunks, texts_per_chunk=20):
    """A corpus that fills its chunks with carried padding, so that tagging it is quick."""
    padding = "x" * (2 * 2**20 // texts_per_chunk)
    texts = sentences(chunks * texts_per_chunk)
    return write_jsonl(path, ({"id": n, "text": t, "pad": padding} for n, t in enumerate(texts)))


def parts(folder):
    return list(folder.rglob("*.parts/[!.]*"))


def paused_midway(source, output, *arguments):
    run = start(
        "annotate", source, "-o", output, "--threads", 1, *arguments, stderr=subprocess.PIPE
    )
    while len(parts(output.parent)) < 2:
        assert run.poll() is None
        time.sleep(0.002)
    run.send_signal(signal.SIGSTOP)
    return run
