"""The embedded bundle: its windows, its arithmetic, and the checks on loading it."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import hvtag
from helpers import NATURE, sentences
from hvtag import runtime
from hvtag.bundle import EMBEDDED, GRAPHS, TOKENIZER, open_bundle
from hvtag.committee import load_committee
from hvtag.decisions import sigmoid
from hvtag.errors import ModelError
from hvtag.repeats import Repeats
from hvtag.scorer import Scorer
from hvtag.windows import WindowTokenizer

TEXTS = [*sentences(60), "No.", " ".join(sentences(30)), "\u200b"]


def load_scorer(device, threads):
    bundle = open_bundle()
    (scorer,) = load_committee(bundle, [bundle.rules()], device, threads).scorers.values()
    return scorer


@pytest.fixture(scope="module")
def scorer():
    return load_scorer("cpu", threads=3)


@pytest.fixture(scope="module")
def alone():
    one_thread = load_scorer("cpu", threads=1)
    return np.concatenate([one_thread([text]) for text in TEXTS])


@settings(max_examples=15)
@given(st.lists(st.integers(0, len(TEXTS) - 1), min_size=2, max_size=80))
def test_a_score_does_not_depend_on_its_batch_or_on_threads(scorer, alone, chosen):
    np.testing.assert_array_equal(scorer([TEXTS[index] for index in chosen]), alone[chosen])


def test_the_gpu_graph_with_padded_batches_agrees_when_run_on_a_cpu(scorer, alone):
    session = runtime.open_session(EMBEDDED / GRAPHS["float32"], "cpu")
    padded = Scorer(session, scorer.tokenize, "cuda", ThreadPoolExecutor(1))
    together = sigmoid(padded(TEXTS))
    assert np.abs(together - sigmoid(alone)).mean() < 0.005
    singly = sigmoid(np.concatenate([padded([text]) for text in TEXTS]))
    np.testing.assert_allclose(together, singly, atol=1e-4)


@pytest.mark.skipif(not runtime.has_nvidia_gpu(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(alone):
    on_gpu = load_scorer("cuda", threads=1)
    assert np.abs(sigmoid(on_gpu(TEXTS)) - sigmoid(alone)).mean() < 0.005


@pytest.mark.skipif(runtime.has_nvidia_gpu(), reason="needs a machine without a GPU")
def test_a_cuda_session_that_is_not_on_a_gpu_is_noticed(monkeypatch):
    monkeypatch.setattr(runtime, "has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(hvtag.committee, "has_nvidia_gpu", lambda: True)
    with pytest.raises(ModelError, match="CUDA cannot be used"):
        load_scorer("cuda", threads=1)
    assert load_scorer("auto", threads=1).device == "cpu"


def test_no_product_can_saturate_on_a_cpu_without_vnni():
    graph = onnx.load(EMBEDDED / GRAPHS["int8"]).graph
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    products = [node for node in graph.node if "MatMulInteger" in node.op_type]
    largest = max(np.abs(weights[node.input[1]].astype(int)).max() for node in products)
    assert 2 * 255 * largest <= 32767


def test_the_embedded_bundle_is_small():
    assert sum(path.stat().st_size for path in EMBEDDED.iterdir()) <= 30_000_000


@given(st.integers(1, 3000))
@settings(max_examples=20)
def test_windows_hold_every_token_once(scorer, words):
    windows = scorer.tokenize(["Yes", "cat dog " * words])
    reference = Tokenizer.from_file(str(EMBEDDED / TOKENIZER))
    expected = [reference.token_to_id(word) for word in ("cat", "dog")] * words
    assert np.concatenate([ids[1:] for ids in windows.ids[1:]]).tolist() == expected
    assert windows.lengths.max() <= 128
    assert windows.counts.tolist() == [1, len(windows.ids) - 1]


def test_stored_padding_truncation_and_special_tokens_have_no_effect(scorer, tmp_path):
    stored = Tokenizer.from_file(str(EMBEDDED / TOKENIZER))
    stored.enable_truncation(2)
    stored.enable_padding(length=40)
    stored.save(str(tmp_path / TOKENIZER))
    (ids,) = WindowTokenizer(tmp_path / TOKENIZER, 128)(["x x x [SEP]"]).ids
    assert [stored.id_to_token(each) for each in ids] == ["[CLS]", *"xxx", "sep"]


def test_a_damaged_file_is_refused(bundle_copy):
    with (bundle_copy / "weights.bin").open("r+b") as weights:
        weights.write(b"oops")
    with pytest.raises(ModelError, match=r"weights\.bin is missing or damaged"):
        hvtag.annotate_texts(NATURE, model=bundle_copy)


def member(manifest):
    return next(iter(manifest["members"].values()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda manifest: member(manifest)["known_answers"]["sentences"].reverse(),
            "wrong answers",
        ),
        (lambda manifest: member(manifest).update(folder="../elsewhere"), "is damaged"),
        (lambda manifest: manifest.update(format_version=2), "needs a newer hvtag"),
        (lambda manifest: manifest.pop("systems"), "is damaged"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(bundle_copy, change, message):
    manifest = json.loads((bundle_copy / "manifest.json").read_text())
    change(manifest)
    (bundle_copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=message):
        hvtag.info(bundle_copy)


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, len(TEXTS) - 1), max_size=12), min_size=1, max_size=6))
def test_remembering_repeats_changes_no_score(scorer, alone, calls):
    repeats = Repeats(scorer.logits, capacity=8)
    for chosen in calls:
        np.testing.assert_array_equal(
            repeats(scorer.tokenize([TEXTS[n] for n in chosen])), alone[chosen]
        )


def test_a_repeat_is_scored_once_until_it_is_forgotten(scorer):
    scored = []
    repeats = Repeats(lambda windows: scored.append(len(windows.ids)) or scorer.logits(windows), 2)
    for texts in (["a", "a", "b"], ["a", "c"], ["d", "e"], ["a", "b"]):
        repeats(scorer.tokenize(texts))
    assert scored == [2, 1, 2, 1]
