"""`hvtag info`: the model, its thresholds and scores, the device, and what each column means."""

from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from hvtag.bundle import open_bundle
from hvtag.columns import ATTAINMENT_NOTE, ROW_COLUMNS, SENTENCE_COLUMNS, score_columns
from hvtag.cpus import usable_cpus
from hvtag.options import parse_options
from hvtag.scorer import load_scorer
from hvtag.version import __version__


def info(model: str | Path | None = None, device: str = "auto") -> dict[str, Any]:
    """Load a model, which also checks it on this machine, and describe it."""
    options = parse_options({"model": model, "device": device})
    bundle = open_bundle(options.model)
    manifest, rules = bundle.manifest, bundle.manifest.rules
    with closing(load_scorer(bundle, options.device, threads=1)) as scorer:
        columns = [*ROW_COLUMNS, *SENTENCE_COLUMNS, *score_columns(rules)]
        return {
            "hvtag": __version__,
            "model": bundle.id,
            "sha256": bundle.sha256,
            "folder": str(bundle.folder),
            "licence": manifest.licence,
            "device": scorer.device,
            "threads": usable_cpus(),
            "max_tokens": manifest.max_tokens,
            "modes": rules.modes,
            "default_mode": rules.default_mode,
            "thresholds": {name: fit.threshold for name, fit in rules.outputs.items()},
            "scores": msgspec.to_builtins(manifest.scores),
            "provenance": manifest.provenance,
            "columns": {column.name: column.meaning for column in columns},
        }


def as_text(facts: dict[str, Any]) -> str:
    test = facts["scores"]["test"]
    by_mode = ", ".join(f"{mode} {score:.3f}" for mode, score in test["mean_f1"].items())
    lines = [
        f"hvtag    {facts['hvtag']}",
        f"model    {facts['model']}, licence {facts['licence']}",
        f"folder   {facts['folder']}",
        f"device   {facts['device']}, threads: {facts['threads']}",
        f"mode     {facts['default_mode']} by default",
        "",
        f"On the {test['sentences']:,} test sentences of the corpus that it was trained on:",
        *([f"mean F1 over the values: {by_mode}"] if by_mode else []),
    ]
    if test["attainment_accuracy"] is not None:
        lines += [f"attainment accuracy: {test['attainment_accuracy']:.3f}", ATTAINMENT_NOTE]
    lines += ["", f"{'label':<26} threshold  positives  precision  recall    F1"]
    lines += [
        f"{label:<26} {facts['thresholds'][label]:>9.3f}  {scores['positives']:>9}  "
        f"{scores['precision']:>9.2f}  {scores['recall']:>6.2f}  {scores['f1']:>4.2f}"
        for label, scores in test["labels"].items()
    ]
    lines += ["", "Columns. A share is a share of the sentences scored."]
    lines += [f"{name:<33} {meaning}" for name, meaning in facts["columns"].items()]
    return "\n".join(lines)
