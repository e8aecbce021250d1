"""`hvtag prompt`: label sentences with a language model, to train a fast model on them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from hvtag.atomic import write_whole
from hvtag.documents import prepare
from hvtag.errors import InputError, UsageError
from hvtag.labels.files import read_gold, read_texts
from hvtag.labels.labelled import Labelled
from hvtag.labels.names import published_name
from hvtag.options import Options, checked
from hvtag.running.locks import exclusive
from hvtag.taxonomy import VALUES
from hvtag_training.data import STATUS, UNPARSABLE
from hvtag_training.language_models.journal import ask, speaker_for
from hvtag_training.language_models.prompts import Prompt, draw_examples
from hvtag_training.recipe import Llm

PAPERS_MODEL = "google/gemma-2-9b-it"
MOST_INPUT_BYTES = 2**28


def prompt(
    texts: str | Path,
    output: str | Path,
    *,
    model: str = PAPERS_MODEL,
    server: str | None = None,
    text: str | None = None,
    split: bool = True,
    examples: str | Path | None = None,
    shots: int = len(VALUES) + 1,
    max_new_tokens: int = 200,
    seed: int = 42,
    quiet: bool = False,
) -> dict[str, int]:
    """Write a JSONL row for each sentence, and return counts. The same call resumes."""
    output, llm = (
        Path(output),
        checked(
            {"server": server, "shots": shots, "max_new_tokens": max_new_tokens}, Llm, "option"
        ),
    )
    journal = output.with_name(f"{output.name}.answers")
    if output.suffix != ".jsonl":
        raise UsageError("the output is JSONL, so its name must end in .jsonl")
    if output.exists() and not journal.exists():
        raise UsageError(f"{output} exists, and `hvtag prompt` did not write it; choose another -o")
    if Path(texts).stat().st_size > MOST_INPUT_BYTES:
        raise InputError(f"{texts} is over {MOST_INPUT_BYTES >> 20} MB; prompt a sample of it")
    rows = list(_sentences(read_texts(texts), text, split))
    asked = Prompt(
        VALUES, draw_examples(read_gold(examples), VALUES, shots, seed) if examples else ()
    )
    speaker = speaker_for(model, llm)
    output.parent.mkdir(parents=True, exist_ok=True)
    with exclusive(output.with_name(f".{output.name}.lock"), output):
        chats = [asked.chat(row["text"]) for row in rows]
        answers = ask(speaker, chats, journal, quiet, who=[model, server, max_new_tokens])
        for row, answer in zip(rows, answers, strict=True):
            values = asked.parse(answer)
            row["values"] = None if values is None else list(map(published_name, values))
            row |= {
                STATUS: UNPARSABLE if values is None else "ok",
                "answer": answer,
                "labelled_by": model,
            }
        write_whole(output, msgspec.json.Encoder().encode_lines(rows))
    return {"sentences": len(rows), UNPARSABLE: sum(row["values"] is None for row in rows)}


def _sentences(table: Labelled, column: str | None, split: bool) -> Iterator[dict[str, Any]]:
    """Split texts get `doc` and `n`, by which training finds neighbours and splits by document."""
    texts = table.passages(f"{{{column}}}" if column else None).texts
    options = Options(split=split)
    for row, text in zip(table.fields.iter_rows(named=True), texts, strict=True):
        document = row.pop("_row")
        if not split:
            yield row | {"text": text}
            continue
        for number, sentence in enumerate(prepare(text, options).sentences):
            if sentence.status == "ok":
                yield {"doc": document, "n": number, "text": sentence.text}
