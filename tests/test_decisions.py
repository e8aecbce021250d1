import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from hvtag import metrics
from hvtag.decisions import Calibration, Rules
from hvtag.taxonomy import CATEGORIES, LABELS, VALUES, constrained, parents

OUTPUTS = [*LABELS, *map(constrained, VALUES)]
FITS = dict.fromkeys(OUTPUTS, Calibration(1, 0, 0.5))


def decide(on, mode, **rules):
    logits = np.array([[3.0 if name in on else -3.0 for name in OUTPUTS]])
    return Rules(FITS, **rules).decide(logits, mode)


def test_the_categories_are_those_of_the_theory():
    assert [len(members) for members in CATEGORIES.values()] == [11, 10, 10, 9, 4, 7, 5, 6]
    with_more = {value: len(parents(value)) for value in VALUES if len(parents(value)) != 3}
    assert with_more == {"humility": 5, "hedonism": 4, "achievement": 4, "face": 4}


@pytest.mark.parametrize(
    ("mode", "rule", "gates", "passes"),
    [
        ("direct", "all", [], True),
        ("gated", "any", [], False),
        ("gated", "any", ["ho_conservation"], True),
        ("gated", "all", ["ho_conservation"], False),
        ("gated", "all", parents("tradition"), True),
        ("cascade", "all", parents("tradition"), False),
        ("cascade", "all", ["presence", *parents("tradition")], True),
    ],
)
def test_a_value_needs_its_gates_open(mode, rule, gates, passes):
    rates = {mode: {"tradition": 0.007}}
    decisions = decide(["tradition", *gates], mode, gate_rule=rule, stopped_rates=rates)
    assert decisions.on["tradition"][0] == passes
    assert decisions.probability["tradition"][0] == pytest.approx(0.9526 if passes else 0.007, 1e-3)


@given(
    st.sets(st.sampled_from(OUTPUTS)),
    st.sampled_from(["direct", "gated", "cascade"]),
    st.sampled_from(["any", "all"]),
)
def test_a_value_that_is_on_switches_on_all_above_it(on, mode, rule):
    result = {name for name, is_on in decide(on, mode, gate_rule=rule).on.items() if is_on[0]}
    for value in VALUES:
        if value in result:
            assert value in on
            assert {"presence", *parents(value)} <= result
        else:
            assert constrained(value) not in result


def test_a_model_without_gates_has_one_mode():
    assert Rules({value: FITS[value] for value in VALUES}).modes == ["direct"]


def test_metrics_equal_scikit_learns():
    gold, said = np.random.default_rng(0).random((2, 40, 30)) < np.linspace(0, 0.5, 30)
    ours = [each(gold, said) for each in (metrics.precision, metrics.recall, metrics.f1)]
    np.testing.assert_allclose(
        ours, precision_recall_fscore_support(gold, said, zero_division=0)[:3]
    )
