"""Score a bundle, through the command line, and a word list beside it."""

import json
import re
import tempfile
from pathlib import Path

import click
import numpy as np
import polars as pl
from measuring import annotate, write_rows
from sklearn.metrics import roc_auc_score

from hvtag.bundle import EMBEDDED
from hvtag.metrics import mean_f1
from hvtag.taxonomy import VALUES
from hvtag_training.data import read_split

existing = click.Path(exists=True, path_type=Path)


def tag(texts: list[str], model: str) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        source = write_rows(Path(folder, "in.jsonl"), ({"text": text} for text in texts))
        output = Path(folder, "out.parquet")
        annotate(source, "--no-split", "--model", model, "-o", output)
        return pl.read_parquet(output)


def scores(tagged: pl.DataFrame, suffix: str = "") -> np.ndarray:
    """[texts, values]. A text that was not scored counts as carrying nothing."""
    return tagged.select(pl.col(f"hv_{value}{suffix}").fill_null(0) for value in VALUES).to_numpy()


def word_list_hits(texts: list[str], word_list: Path) -> np.ndarray:
    """[texts, values]. A word of a basic value counts for all of its facets."""
    words = {
        _as_column(name): set(each) for name, each in json.loads(word_list.read_text()).items()
    }
    by_value = [
        next((words[name] for name in words if value.startswith(name)), set()) for value in VALUES
    ]
    tokens = [re.findall(r"[a-z]+", text.lower()) for text in texts]
    return np.array([[sum(word in each for word in text) for each in by_value] for text in tokens])


def _as_column(name: str) -> str:
    return re.sub("[^a-z]+", "_", name.lower())


@click.command(help=__doc__)
@click.option("--corpus", type=existing, required=True, help="The values corpus's folder.")
@click.option("--valueeval23", type=existing, required=True, help="Touché23-ValueEval's folder.")
@click.option("--word-list", type=existing, required=True, help="JSON: basic value to words.")
@click.option("--model", metavar="BUNDLE", default=str(EMBEDDED))
def main(corpus: Path, valueeval23: Path, word_list: Path, model: str) -> None:
    test = read_split(corpus, "test")
    gold = test.targets(VALUES) == 1
    tagged = tag(test.texts, model)
    listed = word_list_hits(test.texts, word_list) > 0
    print(
        f"mean F1: {mean_f1(gold, scores(tagged) == 1):.3f}; word list {mean_f1(gold, listed):.3f}"
    )
    draws = np.random.default_rng(0).integers(len(gold), size=(1000, len(gold)))
    said = scores(tagged) == 1
    print(f"its bootstrap standard error: {np.std([mean_f1(gold[d], said[d]) for d in draws]):.3f}")
    any_gold, any_listed = test.targets(["presence"]) == 1, listed.max(1, keepdims=True)
    present = tagged.select("hv_presence").fill_null(0).to_numpy() == 1
    print(f"presence F1: {mean_f1(any_gold, present):.3f}")
    print(f"the word list's presence F1: {mean_f1(any_gold, any_listed):.3f}")
    miss = np.abs(scores(tagged, "_p").sum(0) - gold.sum(0)).sum() / gold.sum()
    print(f"summed probabilities miss the counts by {miss:.1%} of all labels")

    arguments, labels = (
        pl.read_csv(valueeval23 / f"{kind}-test.tsv", separator="\t", quote_char=None)
        for kind in ("arguments", "labels")
    )
    crowd = arguments.join(labels, "Argument ID").rename(_as_column)
    premises, truth = crowd["premise"].to_list(), crowd.select(VALUES).to_numpy()
    ours = roc_auc_score(truth, scores(tag(premises, model), "_p"))
    theirs = roc_auc_score(truth, word_list_hits(premises, word_list))
    print(f"mean ROC AUC against people: {ours:.3f}; word list {theirs:.3f}")


if __name__ == "__main__":
    main()
