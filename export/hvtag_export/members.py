"""Turn one encoder into a bundle's member, and check that its graphs hold at every length."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import onnx_ir

from hvtag.bundle import (
    FILES,
    GRAPHS,
    INPUTS,
    TOKENIZER,
    Arithmetic,
    Device,
    KnownAnswers,
    Member,
    file_sha256,
)
from hvtag.runtime import open_session
from hvtag.scorer import Scorer
from hvtag.windows import WindowTokenizer
from hvtag_export.quantising import write_graphs
from hvtag_export.sources import Encoder
from hvtag_export.tracing import trace

# Our own words: a bundle must hold none of the corpus, which may be confidential.
KNOWN_SENTENCES = [
    "Thank you.",
    "The court fined the company for polluting the river.",
    "Families fled their homes as the army seized the town, and aid could not reach them.",
]
# The float32 graph gets a GPU's padded batches, but runs on the CPU, so export needs no GPU.
BATCHED_FOR: dict[Arithmetic, Device] = {"int8": "cpu", "float32": "cuda"}


@dataclass(frozen=True)
class Draft:
    """A member's files, before they have passed the checks."""

    encoder: Encoder
    folder: Path
    pool: Executor

    def write(self) -> None:
        self.folder.mkdir(exist_ok=True)
        self.encoder.tokenizer.save(str(self.folder / TOKENIZER), pretty=False)
        self.encoder.inputs.write(self.folder / INPUTS)
        graph = trace(self.encoder.network(), self.encoder.max_tokens)
        write_graphs(onnx_ir.to_proto(graph), self.folder)

    def tokenize(self) -> WindowTokenizer:
        return WindowTokenizer(self.folder / TOKENIZER, self.encoder.max_tokens)

    def scorer(self, arithmetic: Arithmetic) -> Scorer:
        session = open_session(self.folder / GRAPHS[arithmetic], "cpu")
        return Scorer(session, self.tokenize(), BATCHED_FOR[arithmetic], self.pool)

    def member(self, bundle: Path) -> Member:
        known = {
            arithmetic: self.scorer(arithmetic)(KNOWN_SENTENCES).astype(float).round(3).tolist()
            for arithmetic in GRAPHS
        }
        return Member(
            folder="" if self.folder == bundle else self.folder.name,
            outputs=list(self.encoder.voter.outputs),
            max_tokens=self.encoder.max_tokens,
            sha256={
                name: file_sha256(self.folder / name)
                for name in (*FILES, INPUTS)
                if (self.folder / name).exists()
            },
            known_answers=KnownAnswers(KNOWN_SENTENCES, known),
        )
