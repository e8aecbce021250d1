"""Metrics, thresholds, tests and selection, against other libraries and worked examples."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.multitest import multipletests

from hvtag import metrics
from hvtag.decisions import Voter, logit
from hvtag.errors import InputError
from hvtag.labels.labelled import Labelled
from hvtag_training.deciding.ensembles import Ensembler
from hvtag_training.deciding.official import cross_validated, official_thresholds
from hvtag_training.deciding.scored import Scored, stored
from hvtag_training.deciding.significance import bootstrap, mcnemar
from hvtag_training.deciding.systems import arrange
from hvtag_training.deciding.thresholds import fit_thresholds, most_recall


@pytest.fixture
def systems():
    random = np.random.default_rng(0)
    gold = random.random((1500, 8)) < 0.2
    better, worse = (
        gold ^ (random.random(gold.shape) < rate) for rate in (0.1, np.linspace(0.08, 0.14, 8))
    )
    worse[:, 0] = better[:, 0]
    return gold, better, worse


def test_metrics_equal_scikit_learns():
    gold, said = np.random.default_rng(0).random((2, 40, 30)) < np.linspace(0, 0.5, 30)
    ours = [each(gold, said) for each in (metrics.precision, metrics.recall, metrics.f1)]
    theirs = np.array(
        precision_recall_fscore_support(gold, said, average=None, zero_division=0)[:3]
    )
    np.testing.assert_allclose(ours, theirs)
    p, r, _ = theirs[:, gold.any(0)].mean(1)
    assert metrics.official(gold, said) == pytest.approx((p, r, stats.hmean([p, r])))


def test_mcnemar_and_its_correction_equal_statsmodels(systems):
    gold, better, worse = systems
    tables = [
        stats.contingency.crosstab(a, b, levels=[[0, 1]] * 2).count
        for a, b in zip((better == gold).T, (worse == gold).T, strict=True)
    ]
    p = [their_mcnemar(table, exact=True).pvalue for table in tables]
    ours = mcnemar(gold, better, worse)
    np.testing.assert_allclose(ours.p, p)
    np.testing.assert_allclose(ours.q, multipletests(p, method="fdr_bh")[1])
    assert ours.only_system_right.tolist() == [table[1, 0] for table in tables]


def test_the_bootstrap_agrees_with_scipys(systems):
    gold, better, worse = systems

    def gain(rows):
        return metrics.mean_f1(gold[rows], better[rows]) - metrics.mean_f1(gold[rows], worse[rows])

    theirs = stats.bootstrap(
        [np.arange(len(gold))],
        gain,
        n_resamples=2000,
        method="percentile",
        alternative="greater",
        rng=1,
    )
    ours, same = bootstrap(gold, [better, worse], worse)
    assert ours.lower_bound == pytest.approx(theirs.confidence_interval.low, abs=0.002)
    assert ours.p == pytest.approx((theirs.bootstrap_distribution <= 0).mean(), abs=0.02)
    assert (same.difference, same.lower_bound, same.p) == (0, 0, 1)


def test_a_per_label_threshold_is_the_lowest_that_keeps_the_precision_floor():
    scores = np.array([[0.95, 0.7, 0.6, 0.5, 0.305, 0.2, 0.15, 0.12]] * 2).T
    gold = np.array([[1, 0, 0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1]], dtype=bool).T
    assert most_recall(scores, gold, 0.4) == [0.21, 0.5]


def scored(gold, **scores):
    logits = {m: {n: logit(np.array(x)) for n, x in each.items()} for m, each in scores.items()}
    return Scored(Labelled("", pl.DataFrame(), pl.DataFrame(gold).cast(bool)), stored(logits))


@pytest.mark.parametrize("seed", range(5))
def test_official_thresholds_stay_in_reach_and_make_most_of_the_possible_gain(seed):
    random = np.random.default_rng(seed)
    scores = random.beta([1, 2], [4, 2], (2000, 2))
    gold = random.random(scores.shape) < scores
    (centre,) = set(official_thresholds(scores, gold, reach=0))
    chosen = official_thresholds(scores, gold, reach=0.1)
    assert np.abs(chosen - centre).max() < 0.101
    near = centre + np.arange(-10, 11) / 100
    best = max(metrics.official_f1(gold, scores >= pair) for pair in product(near, near))
    ours, one = (metrics.official_f1(gold, scores >= each) for each in (chosen, centre))
    assert best - ours <= (best - one) / 2


def test_too_few_conclusions_to_cross_validate_are_named():
    scores = np.random.default_rng(0).random((40, 2))
    with pytest.raises(InputError, match="needs 5 conclusions"):
        cross_validated(scores, scores > 0.5, np.arange(40) % 4, reach=0)


def test_stage_aware_thresholds_see_only_what_the_gate_lets_by():
    validation = scored(
        {"presence": [1, 1, 0, 0, 0, 0, 0], "face": [1, 1, 0, 0, 0, 0, 0]},
        gate={"presence": [0.9, 0.9, 0.01, 0.01, 0.01, 0.01, 0.01]},
        head={"face": [0.8, 0.205, 0.605, 0.605, 0.605, 0.605, 0.605]},
    )
    rules = arrange([Voter("gate", ("presence",)), Voter("head", ("face",), "presence")], "cascade")
    fitted = {
        method: fit_thresholds(rules, validation, method).outputs["face"].threshold
        for method in ("fixed", "global", "per-label", "stage-aware")
    }
    assert fitted == {"fixed": 0.5, "global": 0.2, "per-label": 0.61, "stage-aware": 0.1}


def test_forward_selection_takes_what_helps_and_leaves_copies_and_noise():
    random = np.random.default_rng(0)
    gold = random.random(2000) < 0.3

    def noisy(spread):
        return {"face": stats.norm.cdf(gold - 0.5 + random.normal(0, spread, len(gold)))}

    best = noisy(0.5)
    models = {"noise": noisy(9), "other": noisy(0.6), "best": best, "copy": best}
    voters = [Voter(name, ("face",)) for name in models]
    chosen = Ensembler(voters, scored({"face": gold}, **models), "soft").selected()
    assert [voter.member for voter in chosen.voters] == ["best", "other"]
