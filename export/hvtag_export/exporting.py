"""`hvtag export`: from a run folder to a checked bundle."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import msgspec
import onnx_ir

from hvtag.atomic import write_json, write_whole
from hvtag.bundle import (
    FILES,
    FORMAT_VERSION,
    GRAPHS,
    MANIFEST,
    TOKENIZER,
    Bundle,
    KnownAnswers,
    Manifest,
    file_sha256,
    open_bundle,
)
from hvtag.cpus import usable_cpus
from hvtag.errors import UsageError
from hvtag.runtime import open_session
from hvtag.scorer import Scorer
from hvtag_export.parity import check_shapes, check_validation
from hvtag_export.quantising import write_graphs
from hvtag_export.tracing import trace
from hvtag_training.calibration import fit_rules
from hvtag_training.evaluation import evaluate
from hvtag_training.run import Run

# Our own words: a bundle must hold none of the corpus, which may be confidential.
KNOWN_SENTENCES = [
    "Thank you.",
    "The court fined the company for polluting the river.",
    "Families fled their homes as the army seized the town, and aid could not reach them.",
]


def export(run_dir: str | Path, output: str | Path) -> Bundle:
    """Freeze a finished run into the folder `output`. A graph that fails a check writes nothing."""
    run, folder = Run(Path(run_dir)), Path(output)
    if not run.finished:
        raise UsageError(f"{run.folder} is not a finished run; `hvtag train` makes or resumes one")
    if not (folder / MANIFEST).exists() and any((folder / name).exists() for name in FILES):
        raise UsageError(f"{folder} is not a bundle, and has files that one would replace")
    with tempfile.TemporaryDirectory() as draft:
        manifest = _build(run, Path(draft))
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            write_whole(folder / name, Path(draft, name).read_bytes())
    write_json(folder / MANIFEST, manifest)
    return open_bundle(folder)


def _build(run: Run, draft: Path) -> Manifest:
    network, recipe = run.network(), run.settings.recipe
    write_graphs(onnx_ir.to_proto(trace(network)), draft)
    shutil.copy(run.tokenizer_file, draft / TOKENIZER)
    # The GPU's graph, with the GPU's batches, runs on the CPU here, so export needs no GPU.
    scorers = {
        device: Scorer(open_session(draft / graph, "cpu"), run.tokenizer(), device, usable_cpus())
        for device, graph in GRAPHS.items()
    }

    validation, checkpoint = run.read_scores("validation")
    logits = {device: scorer(validation.texts) for device, scorer in scorers.items()}
    rules = fit_rules(run.outputs, logits["cpu"], validation)
    parity = {
        GRAPHS[device]: {
            **check_validation(rules, logits[device], checkpoint, validation),
            "batch_effect": check_shapes(rules, scorer, network, validation.texts),
        }
        for device, scorer in scorers.items()
    }

    test, _ = run.read_scores("test")
    known = {
        device: scorer(KNOWN_SENTENCES).astype(float).round(3).tolist()
        for device, scorer in scorers.items()
    }
    return Manifest(
        format_version=FORMAT_VERSION,
        name=recipe.name,
        licence=recipe.licence,
        max_tokens=recipe.max_tokens,
        sha256={name: file_sha256(draft / name) for name in FILES},
        rules=rules,
        scores={
            "validation": evaluate(rules, logits["cpu"], validation),
            "test": evaluate(rules, scorers["cpu"](test.texts), test),
        },
        provenance={
            **msgspec.to_builtins(run.settings),
            "parity": parity,
            "versions": {name: version(name) for name in ("hvtag", "torch", "transformers")},
        },
        known_answers=KnownAnswers(KNOWN_SENTENCES, known),
    )
