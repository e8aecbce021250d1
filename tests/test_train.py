import hashlib
import json
import shutil

import msgspec
import numpy as np
import polars as pl
import pytest
import torch
from msgspec.structs import replace
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import AutoModel

import hvtag
from helpers import read_jsonl, write_jsonl
from hvtag.bundle import open_bundle
from hvtag.decisions import sigmoid
from hvtag.errors import UsageError
from hvtag.windows import pad
from hvtag_training.data import read_splits
from hvtag_training.deciding.calibration import platt
from hvtag_training.distilling.teaching import Teacher
from hvtag_training.distilling.transfer import transfer_texts
from hvtag_training.learning import lessons, trainer
from hvtag_training.learning.freezing import FrozenLayers
from hvtag_training.learning.heads import refit_head, start_head
from hvtag_training.learning.skipping import skip
from hvtag_training.recipe import Distil, Recipe, load_recipe
from hvtag_training.run import Run
from tiny import config_of, write_recipe


def test_a_run_holds_its_settings_and_a_score_for_every_sentence(trained):
    settings = json.loads((trained / "settings.json").read_text())
    assert (settings["recipe"]["seed"], settings["sentences"]["train"]) == (0, 600)
    scores = pl.read_parquet(trained / "test.parquet")
    assert scores.height == 100
    assert ((scores["tradition_logit"] > 0) == scores["tradition"]).all()
    assert not (trained / "checkpoint.pt").exists()


def test_an_interrupted_run_ends_like_an_unbroken_one(trained, corpus, tmp_path, monkeypatch):
    steps = []
    loss = lessons.Classifying.loss

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 30:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(lessons.Classifying, "loss", interrupted_once)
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
    with pytest.raises(hvtag.HvtagError, match="cannot load the model"):
        hvtag.train(tmp_path / "recipe.toml", data=corpus, output=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_recipes_are_checked(tmp_path):
    assert load_recipe("default").encoder == "sentence-transformers/all-MiniLM-L6-v2"
    (provenance,) = open_bundle().manifest.provenance["members"].values()
    embedded = msgspec.convert(provenance["recipe"], Recipe)
    distil = replace(embedded.distil, unlabelled=())  # given on the command line
    assert replace(embedded, distil=distil) == load_recipe("student")
    with pytest.raises(UsageError, match="unknown field `epoch`"):
        load_recipe(write_recipe(tmp_path, extra="epoch = 3"))


def test_a_gated_model_learns_only_from_rows_that_open_its_gate(corpus, tmp_path):
    recipe = write_recipe(tmp_path, extra='heads = ["tradition"]\ngate = "ho_conservation"')
    run = hvtag.train(recipe, data=corpus, output=tmp_path / "run", quiet=True)
    rows = read_jsonl(corpus / "train.jsonl")
    in_gate = sum("law" in row["text"] or "faith" in row["text"] for row in rows)
    settings = json.loads((run / "settings.json").read_text())
    assert settings["outputs"] == ["tradition"]
    assert settings["sentences"] == {"train": in_gate, "validation": 200, "test": 100}


@pytest.mark.parametrize("architecture", ["bert", "roberta", "mpnet"])
def test_frozen_layers_run_once_for_each_text_and_change_no_state(architecture, tmp_path):
    encoder = AutoModel.from_config(config_of(architecture, num_hidden_layers=3)).eval()
    batches = [
        {name: torch.tensor(array) for name, array in pad(list(map(np.array, ids))).items()}
        for ids in ([[2, 5, 6, 3], [2, 7, 3]], [[2, 7, 3], [2, 8, 9, 5, 3]])
    ]
    due = [encoder(**batch).last_hidden_state for batch in batches]
    computed = []
    encoder.encoder.layer[1].register_forward_pre_hook(lambda _, given: computed.extend(given[0]))
    for _ in range(2):
        frozen = FrozenLayers(encoder, 2, tmp_path)
        for batch, states in zip(batches, due, strict=True):
            real = batch["attention_mask"].bool()
            torch.testing.assert_close(frozen.states(**batch)[real], states[real])
    assert len(computed) == 3
    learning = [name for name, weight in encoder.named_parameters() if weight.requires_grad]
    assert learning and all(name.startswith("encoder.layer.2.") for name in learning)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("The theatre is a well-known one.", "theatre is well known one"),
        ("Anna's 'sofa' (a bathe)", "Anna 'sofa' ( bathe)"),
        ("the a.", ""),
    ],
)
def test_only_whole_words_are_skipped(text, left):
    tokenizer = Tokenizer(WordLevel())
    skip(tokenizer, ["the", "a", "'s", "-", "."])
    assert tokenizer.normalizer.normalize_str(text) == left


class Line:
    """Pulls one weight toward each example's number."""

    lengths = np.ones(12)

    def __init__(self):
        self.network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.network.weight)

    def loss(self, examples):
        return (self.network.weight - torch.tensor(examples)).square().mean()

    def fit(self, folder, validate=None, **settings):
        recipe = Recipe("line", "none", head_learning_rate=0.5, gradient_clip=1e9, **settings)
        trainer.fit(self.network, self, recipe, folder / "checkpoint.pt", True, validate)
        return self.network.weight.item()


def test_accumulated_batches_equal_one_large_batch(tmp_path):
    whole = Line().fit(tmp_path, batch_size=8)
    assert Line().fit(tmp_path, batch_size=2, accumulation=4) == pytest.approx(whole)
    assert Line().fit(tmp_path, batch_size=2) != pytest.approx(whole)


def test_training_stops_early_and_restores_the_best_epoch(tmp_path):
    line, seen = Line(), []

    def validate():
        seen.append(line.network.weight.item())
        return [0.300, 0.301, 0.2, 0.25, 0.9][len(seen) - 1]

    assert line.fit(tmp_path, validate, epochs=9, patience=2, warm_up=0) == seen[1]
    assert len(set(seen)) == 4


def test_platt_scaling_recovers_a_known_distortion():
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, 20_000)
    gold = random.random(20_000) < sigmoid(0.7 * logits - 1.5)
    assert platt(logits, gold) == pytest.approx((0.7, -1.5), abs=0.05)


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_head_fitted_to_fixed_vectors_finds_the_line_behind_their_targets(outputs):
    random = np.random.default_rng(0)
    vectors = random.normal(2, 0.1, (20_000, 4)).astype(np.float32)
    targets = (vectors - 2) @ random.normal(0, 10, (4, outputs)).astype(np.float32) - 3
    started, refitted = torch.nn.Linear(4, outputs), torch.nn.Linear(4, outputs)
    start_head(started, vectors, targets)
    refit_head(refitted, vectors, lambda said: (said - torch.tensor(targets)).square().mean())
    for head in (started, refitted):
        assert np.abs(head(torch.tensor(vectors)).detach().numpy() - targets).mean() < 0.05


def test_refitting_makes_up_for_a_head_that_has_not_learnt(corpus, tmp_path):
    recipe = write_recipe(tmp_path, extra="refit_head = true")
    recipe.write_text(recipe.read_text().replace("epochs = 8", "epochs = 1").replace("e-", "e-1"))
    run = hvtag.train(recipe, data=corpus, output=tmp_path / "run", quiet=True)
    scores = pl.read_parquet(run / "test.parquet")
    assert roc_auc_score(scores["tradition"], scores["tradition_logit"]) > 0.9
    assert scores["face_logit"].max() < -5  # no sentence has it


def test_a_teacher_in_int8_says_what_it_said_in_float32(trained):
    run = Run(trained)
    due = run.logits("test")
    said = Teacher(run)(run.gold("test").texts)[:, : due.shape[1]]
    assert 0 < np.abs(sigmoid(said) - sigmoid(due)).mean() < 0.005


def test_a_pruned_student_learns_from_its_teacher(trained, corpus, tmp_path):
    teacher = shutil.copytree(trained, tmp_path / "tiny")
    held_out, learnt = (read_jsonl(corpus / f"{split}.jsonl") for split in ("test", "train"))
    unlabelled = write_jsonl(
        tmp_path / "news/more.jsonl", [*held_out, *learnt, {"text": "A wholly new sentence here."}]
    )
    (tmp_path / "student.toml").write_text(
        (trained.parent / "recipe.toml").read_text().replace('"tiny"', '"student"')
        + f'distil = {{ teachers = ["{trained.parent}/recipe.toml"], altered = 300 }}\n'
        + 'shape = { layers = [0], feed_forward = 16, activation = "relu" }'
    )
    run = hvtag.train(
        tmp_path / "student.toml",
        data=corpus,
        unlabelled=unlabelled,
        output=tmp_path / "run",
        quiet=True,
    )
    assert json.loads((run / "config.json").read_text())["intermediate_size"] == 16
    (taught,) = teacher.glob("taught-*.npy")
    assert len(np.load(taught)) == 600 + 1 + 300
    scores = pl.read_parquet(run / "test.parquet")
    assert ((scores["tradition_logit"] > 0) == scores["tradition"]).all()


def test_documents_on_the_held_out_side_are_never_taught(corpus, tmp_path):
    rows = [{"id": n, "text": f"This is text number {n}."} for n in range(60)]
    distil = Distil(unlabelled=(str(write_jsonl(tmp_path / "news/all.jsonl", rows)),))
    taught = set(transfer_texts(read_splits(corpus), distil, [], seed=0))
    for row in rows:
        side = int(hashlib.sha1(f"news/{row['id']}".encode()).hexdigest(), 16) % 100
        assert (row["text"] in taught) == (side >= 28)
