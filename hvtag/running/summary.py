"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from hvtag.documents import UNSCORED
from hvtag.errors import HvtagError


@dataclass
class Summary:
    outputs: list[Path] = field(default_factory=list)  # the files that this run published
    counts: Counter[str] = field(default_factory=Counter)  # named as in the run record
    rejects: list[Path] = field(default_factory=list)  # the files that hold unparsable lines
    failed: dict[str, HvtagError] = field(default_factory=dict)  # by input
    done: list[str] = field(default_factory=list)  # inputs tagged in this run
    unchanged: list[str] = field(default_factory=list)  # inputs that an earlier run did
    deferred: list[str] = field(default_factory=list)  # inputs still being written
    device: str = ""
    seconds: float = 0.0

    @property
    def exit_status(self) -> int:
        return 4 if self.failed else 3 if self.counts["rejected"] else 0

    def problems(self) -> list[str]:
        lines = [str(error) for error in self.failed.values()]
        if rejected := self.counts["rejected"]:
            kept_in = ", ".join(map(str, self.rejects)) or "above"
            lines.append(f"{counted(rejected, 'line')} could not be parsed; see {kept_in}")
        return lines

    def __str__(self) -> str:
        clauses = []
        if self.done:
            rows = counted(self.counts["rows_in"], "row")
            sentences = counted(self.counts["sentences"], "sentence")
            where = (
                self.outputs[0] if len(self.outputs) == 1 else counted(len(self.outputs), "file")
            )
            clauses.append(f"Tagged {rows} ({sentences}) in {self.seconds:.1f} s on {self.device}")
            clauses += [f"wrote {where}"] if self.outputs else []
        else:
            clauses.append("Nothing new")
        tallies = {
            **{name: self.counts[name] for name in UNSCORED},
            "unchanged files": len(self.unchanged),
            "files still being written": len(self.deferred),
        }
        return "; ".join([*clauses, *(f"{name}: {n:,}" for name, n in tallies.items() if n)])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
