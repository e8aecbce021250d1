"""The definition prompt of Yeste and Rosso, and the reading of its answers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvtag.labels.labelled import Labelled
from hvtag.labels.names import label_called, published_name
from hvtag.taxonomy import ALL_VALUES
from hvtag_training.descriptions import definition

Chat = list[dict[str, str]]

SYSTEM = (
    "You are a moral-psychology assistant. Using the refined basic values taxonomy (Schwartz 1992; "
    "Schwartz et al. 2012), answer the user's labeling requests exactly as instructed."
)
TASK = (
    "Identify which of the above values the SENTENCE relates to. "
    "Return only a JSON array of the matching value names."
)
MOST_CHARACTERS = 4000
STRINGS_IN_BRACKETS = re.compile(r'\[\s*(?:"[^"\\\n]*"\s*(?:,\s*"[^"\\\n]*"\s*)*)?\]')


@dataclass(frozen=True)
class Prompt:
    labels: Sequence[str]
    examples: Sequence[tuple[str, np.ndarray]] = ()  # a text, and whether it has each label

    def chat(self, text: str) -> Chat:
        lines = [
            f"SENTENCE: {_line(each)}\nOUTPUT: {self.answer(on)}\n---" for each, on in self.examples
        ]
        lines += ["### Value definitions"]
        lines += [f"- {_name(label)}: {definition(label)}" for label in self.labels]
        lines += ["", "### Task", TASK, "", f"SENTENCE: {_line(text)}"]
        return [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": "\n".join(lines)},
        ]

    def answer(self, on: np.ndarray) -> str:
        return json.dumps(
            [_name(label) for label, is_on in zip(self.labels, on, strict=True) if is_on]
        )

    def parse(self, answer: str) -> list[str] | None:
        """The labels in the answer's last JSON array; None without one, or with an unknown name."""
        arrays = STRINGS_IN_BRACKETS.findall(answer)
        named = set(map(label_called, json.loads(arrays[-1], strict=False))) if arrays else {None}
        return (
            [each for each in self.labels if each in named] if named <= set(self.labels) else None
        )


def draw_examples(
    gold: Labelled, labels: Sequence[str], shots: int, seed: int
) -> list[tuple[str, np.ndarray]]:
    """One text for each label in turn, and one without any label once all have had their turn."""
    random, on, texts = np.random.default_rng(seed), gold.on(labels), gold.texts
    turns = [*on.T[random.permutation(len(labels))], ~on.any(1)]
    unused = np.ones(len(gold), dtype=bool)
    drawn: list[int] = []
    for turn in turns * shots:
        if len(drawn) < shots and (turn & unused).any():
            drawn.append(int(random.choice(np.flatnonzero(turn & unused))))
            unused[drawn[-1]] = False
    return [(texts[row], on[row]) for row in random.permutation(np.array(drawn, dtype=int))]


def _name(label: str) -> str:
    if label in ALL_VALUES:
        return published_name(label)
    return label.removeprefix("ho_").replace("_", " ").capitalize()


def _line(text: str) -> str:
    """On one line, so that a text cannot pass for another part of the prompt."""
    return " ".join(text.split())[:MOST_CHARACTERS]
