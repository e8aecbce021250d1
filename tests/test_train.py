import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hvtag
from helpers import write_jsonl
from hvtag.decisions import sigmoid
from hvtag.errors import InputError, UsageError
from hvtag_training import trainer
from hvtag_training.calibration import platt
from hvtag_training.data import read_split
from hvtag_training.recipe import load_recipe
from tiny import write_recipe


def test_a_run_holds_its_settings_and_a_score_for_every_sentence(trained):
    settings = json.loads((trained / "settings.json").read_text())
    assert (settings["recipe"]["seed"], settings["sentences"]["train"]) == (0, 600)
    scores = pl.read_parquet(trained / "test.parquet")
    assert scores.height == 100
    assert ((scores["tradition_logit"] > 0) == scores["tradition"]).all()
    assert not (trained / "checkpoint.pt").exists()


def test_an_interrupted_run_ends_like_an_unbroken_one(trained, corpus, tmp_path, monkeypatch):
    steps = []
    loss = trainer._loss

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 30:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(trainer, "_loss", interrupted_once)
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    arguments = {"data": corpus, "output": tmp_path / "run", "quiet": True}
    with pytest.raises(KeyboardInterrupt):
        hvtag.train(trained.parent / "recipe.toml", **arguments)
    run = hvtag.train(trained.parent / "recipe.toml", **arguments)

    assert len(steps) == 8 * 19 + 1
    assert_frame_equal(
        *(pl.read_parquet(each / "test.parquet") for each in (run, trained)), abs_tol=1e-3
    )


def test_a_run_folder_takes_one_recipe_only(trained, corpus, tmp_path):
    with pytest.raises(UsageError, match="another recipe or data"):
        hvtag.train(write_recipe(tmp_path, extra="seed = 1"), data=corpus, output=trained)


def test_an_encoder_that_cannot_load_leaves_the_folder_free(corpus, tmp_path):
    (tmp_path / "recipe.toml").write_text(f'name = "x"\nencoder = "{tmp_path}/typo"')
    with pytest.raises(hvtag.HvtagError, match="cannot load the encoder"):
        hvtag.train(tmp_path / "recipe.toml", data=corpus, output=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_recipes_are_checked(tmp_path):
    assert load_recipe("default").encoder == "sentence-transformers/all-MiniLM-L6-v2"
    with pytest.raises(UsageError, match="unknown field `epoch`"):
        load_recipe(write_recipe(tmp_path, extra="epoch = 3"))


def test_labels_reach_their_categories_and_an_unclear_direction_is_unknown(tmp_path):
    row = {"text": "x", "constrained": ["Self-direction: thought"], "unclear": ["tradition"]}
    gold = read_split(write_jsonl(tmp_path / "train.jsonl", [row]).parent, "train").table.row(
        0, named=True
    )
    assert (gold["self_direction_thought_con"], gold["tradition_con"], gold["face_con"]) == (
        True,
        None,
        None,
    )
    assert [
        gold[name] for name in ("tradition", "ho_conservation", "presence", "ho_self_enhancement")
    ] == [True, True, True, False]
    write_jsonl(tmp_path / "train.jsonl", [{"text": "x", "attained": ["Greed"]}])
    with pytest.raises(InputError, match="unknown values: greed"):
        read_split(tmp_path, "train")


def test_platt_scaling_recovers_a_known_distortion():
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, 20_000)
    gold = random.random(20_000) < sigmoid(0.7 * logits - 1.5)
    assert platt(logits, gold) == pytest.approx((0.7, -1.5), abs=0.05)
