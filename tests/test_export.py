"""Train, export, annotate: the whole line on tiny encoders."""

import numpy as np
import polars as pl
import pytest

import hvtag
from helpers import ROOT, cli
from hvtag.decisions import Calibration, Rules, Voter
from hvtag.errors import ModelError, UsageError
from hvtag.labels.labelled import Labelled
from hvtag.scorer import Scorer
from hvtag.windows import WindowTokenizer
from hvtag_export import quantising
from hvtag_export.parity import check_validation
from hvtag_training.deciding.calibration import fit_systems
from hvtag_training.deciding.scored import Scored, stored
from hvtag_training.deciding.systems import arrangements
from tiny import write_recipe

TEXTS = ["the forest was lost", "law saved the town", "the bus was on time"]
SKIPPING = 'skip_words = ["the", "on", "bus", ",", "probe"]\nclosing_token = false'
FOUND = [["universalism_nature"], ["conformity_rules"], []]


def test_an_exported_model_tags_what_it_learnt(trained, tmp_path):
    done = cli("export", trained, "-o", tmp_path / "bundle")
    assert done.returncode == 0, done.stderr
    for mode in ("direct", "gated", "cascade"):
        tagged = hvtag.annotate_texts(TEXTS, model=tmp_path / "bundle", mode=mode)
        assert tagged["hv_values"].to_list() == FOUND
        assert tagged["hv_universalism_nature_con"].to_list() == [1, 0, 0]
        assert tagged["hv_conformity_rules_con"].to_list() == [0, 0, 0]
    assert hvtag.info(tmp_path / "bundle")["scores"]["test"]["attainment_accuracy"] == 1
    for file in (tmp_path / "bundle").iterdir():
        assert str(ROOT).encode() not in file.read_bytes()


@pytest.mark.parametrize(("architecture", "frozen"), [("roberta", 0), ("mpnet", 1)])
def test_another_encoder_and_fewer_heads(corpus, tmp_path, architecture, frozen):
    settings = f'heads = ["values"]\nfrozen_layers = {frozen}'
    recipe = write_recipe(tmp_path, architecture, settings, num_hidden_layers=frozen + 1)
    run = hvtag.train(recipe, data=corpus, output=tmp_path / "run", quiet=True)
    bundle = hvtag.export(run, tmp_path / "bundle").folder

    tagged = hvtag.annotate_texts(TEXTS, model=bundle)
    assert tagged["hv_values"].to_list() == FOUND
    assert not {"hv_presence", "hv_ho_growth", "hv_face_con"} & set(tagged.columns)
    with pytest.raises(UsageError, match="no gates"):
        hvtag.annotate_texts(TEXTS, model=bundle, mode="gated")


def test_a_bundle_skips_the_words_that_its_recipe_skipped(corpus, tmp_path):
    recipe = write_recipe(tmp_path, extra=SKIPPING)
    run = hvtag.train(recipe, data=corpus, output=tmp_path / "run", quiet=True)
    assert WindowTokenizer(run / "tokenizer.json", 32)(["the town", "the"]).lengths.tolist() == [
        2,
        1,
    ]
    texts = ["The forest, on the bus, was lost", "forest was lost", "the bus"]
    tagged = hvtag.annotate_texts(texts, model=hvtag.export(run, tmp_path / "bundle").folder)
    assert tagged["hv_values"].to_list() == [FOUND[0], FOUND[0], []]
    assert tagged.select("^hv_.*_p$").head(2).n_unique() == 1


def spoil_weights(monkeypatch):
    quantise = quantising.quantise
    monkeypatch.setattr(quantising, "quantise", lambda matrix, **how: quantise(matrix[::-1], **how))


def spoil_scores(change):
    def spoil(monkeypatch):
        logits = Scorer.logits
        monkeypatch.setattr(
            Scorer, "logits", lambda self, windows: change(logits(self, windows), windows)
        )

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_weights, "from the checkpoint's on average"),
        (
            spoil_scores(lambda logits, _: logits + 0.05 * (len(logits) > 1)),
            "batch moves its score",
        ),
        (
            spoil_scores(lambda logits, windows: logits + 30 * (windows.counts[:, None] > 5)),
            "300 words",
        ),
    ],
    ids=["wrong weights", "depends on its batch", "wrong on long texts"],
)
def test_a_faulty_graph_is_refused_and_nothing_is_written(
    trained, tmp_path, monkeypatch, spoil, message
):
    spoil(monkeypatch)
    with pytest.raises(ModelError, match=message):
        hvtag.export(trained, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_an_encoder_that_int8_arithmetic_spoils_runs_in_float32(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(quantising, "ACTIVATION_LIMIT", 0.4)
    bundle = hvtag.export(trained, tmp_path / "bundle")
    assert bundle.manifest.cpu_arithmetic == "float32"
    assert hvtag.annotate_texts(TEXTS, model=bundle.folder)["hv_values"].to_list() == FOUND


@pytest.mark.parametrize(("false_alarms", "default"), [(1, "direct"), (10, "cascade")])
def test_a_gate_is_the_default_only_for_a_clear_gain(false_alarms, default):
    rows = np.arange(600)
    gold = Labelled(
        "gold", pl.DataFrame(), pl.DataFrame({"presence": rows < 300, "face": rows < 300})
    )
    logits = {"presence": 299.5 - rows, "face": np.where(rows < 300 + false_alarms, 9.0, -9.0)}
    scored = Scored(gold, stored({"m": logits}))
    systems = fit_systems(arrangements([Voter("m", tuple(logits))]), scored)
    by_mode = {rules.mode: scored.mean_f1(rules) for rules in systems}
    assert by_mode["cascade"] > by_mode["direct"]
    assert systems[0].mode == default


def test_losing_a_rare_label_is_refused_though_agreement_is_high():
    rules = Rules("direct", [Voter("m", ("face",))], {"face": Calibration()})
    gold = Labelled("gold", pl.DataFrame(), pl.DataFrame({"face": [True] + [False] * 99}))
    logits = np.full(100, -1.0), np.where(gold.labels["face"], 1.0, -1.0)
    with pytest.raises(ModelError, match=r"loses 1\.000 mean F1"):
        check_validation([rules], *(Scored(gold, stored({"m": {"face": x}})) for x in logits))
