"""`hvtag train`: from a recipe and a data folder to a run folder."""

from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from hvtag.errors import ModelError
from hvtag_training.data import SPLITS, read_split
from hvtag_training.network import Network
from hvtag_training.recipe import load_recipe
from hvtag_training.run import Run, Settings
from hvtag_training.trainer import fit


def train(
    recipe: str | Path = "default",
    *,
    data: str | Path,
    output: str | Path | None = None,
    quiet: bool = False,
) -> Path:
    """Train an encoder on the labelled sentences in `data`, and return the run folder.

    Calling it again with the same arguments resumes a run that was interrupted.
    """
    plan = load_recipe(recipe)
    splits = {split: read_split(Path(data), split) for split in SPLITS}
    run = Run(Path(output or Path("runs") / plan.name))
    settings = Settings(
        recipe=plan,
        sentences={split: len(gold.table) for split, gold in splits.items()},
        data_sha256={split: gold.digest() for split, gold in splits.items()},
    )
    run.check_free_for(settings)
    if run.finished:
        return run.folder

    torch.manual_seed(plan.seed)
    try:
        encoder = AutoModel.from_pretrained(plan.encoder, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(plan.encoder).backend_tokenizer
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the encoder {plan.encoder}: {error}") from error
    run.begin(settings, tokenizer)
    network = Network(encoder, plan).to("cuda" if torch.cuda.is_available() else "cpu")
    tokenize = run.tokenizer()

    examples = splits.pop("train")
    targets = examples.targets(run.outputs)
    fit(network, plan, tokenize(examples.texts), targets, run.checkpoint, quiet)
    for split, gold in splits.items():
        run.write_scores(split, gold, network.logits(tokenize(gold.texts)))
    run.finish(network)
    return run.folder
