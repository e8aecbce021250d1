"""Kill runs at random points, and check that each ends with the bytes of an unbroken one."""

import random
import signal
import subprocess
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import click
from measuring import HVTAG, annotate, read_rows, write_rows

OUTPUTS = ("out.jsonl", "out.parquet", "out.csv.gz")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--kills", default=50, show_default=True)
@click.option("--documents", default=500, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(corpus: Path, kills: int, documents: int, seed: int) -> None:
    chance = random.Random(seed)
    killed, longest_repeat = 0, 0.0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        source = write_rows(folder / "in.jsonl", islice(read_rows(corpus), documents))
        for name in OUTPUTS:
            annotate(source, "-o", folder / "whole" / name)
        for job in count():
            output = folder / str(job) / OUTPUTS[job % len(OUTPUTS)]
            while True:
                started = time.time()
                run = subprocess.Popen([*HVTAG, "annotate", "--quiet", source, "-o", output])
                try:
                    assert run.wait(chance.uniform(0.1, 8) if killed < kills else None) == 0
                    break
                except subprocess.TimeoutExpired:
                    run.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
                    run.wait()
                    killed += 1
                    stored = [part.stat().st_mtime for part in output.parent.glob(".*.parts/[!.]*")]
                    longest_repeat = max(longest_repeat, time.time() - max([started, *stored]))
            assert output.read_bytes() == (folder / "whole" / output.name).read_bytes(), output
            if killed >= kills:
                print(f"{killed} kills over {job + 1} jobs: all gave the bytes of an unbroken run")
                print(f"longest time from the last stored part to a kill: {longest_repeat:.1f} s")
                return


if __name__ == "__main__":
    main()
