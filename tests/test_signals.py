"""Lexica, feature tables and context, from the files to `annotate`."""

import random

import numpy as np
import polars as pl
import pytest

import hvtag
from helpers import write_jsonl
from hvtag import tagger
from hvtag.errors import InputError
from hvtag.inputs import NONE, Inputs, Layer, Passages
from hvtag.labels.files import read_split
from hvtag.windows import WindowTokenizer
from hvtag_training.recipe import Recipe
from hvtag_training.signals.lexica import read_lexicon
from hvtag_training.signals.tables import table_features
from hvtag_training.signals.topics import mixtures
from tiny import WORDS, write_recipe, write_tokenizer


@pytest.mark.parametrize(
    ("content", "sums"),
    [
        (
            "%\n1\tcare\n2\tharm (Harm)\n%\nkind of\t2\nkind*\t1\nhurt\t1\t2\nlike\t(1)2/1\n",
            {"harm": 2, "care": 2},
        ),
        ("kindness\tjoy\t1\nkindness\tfear\t0\nhurt\tfear\t1\n", {"joy": 1, "fear": 1}),
        ("word\temotion\tscore\nhurt\tanger\t0.25\n", {"anger": 0.25}),
        (
            "word,care_p,care_sent\r\nhurt,0.5,-1\r\nkindness,0.25,1\r\n",
            {"care_p": 0.75, "care_sent": 0},
        ),
        ("My lexicon\n\nWord;Valence\nHURT;0,5\n", {"Valence": 0.5}),
        ("Mine,,,\n,,,\ncare,,word,\n0.5,,hurt,\n1,,kindness,\n", {"care": 1.5}),
        ("score\temotion\tterm\n2\tfear\thurt\n", {"fear": 2}),
        ('{"Care": ["kindness", "hurt"]}', {"Care": 2}),
        ("\ufeffKindness\nkind of\n", {"words": 2}),
    ],
    ids=[
        "LIWC",
        "NRC EmoLex",
        "NRC intensity",
        "eMFD",
        "spreadsheet",
        "padded",
        "reordered",
        "JSON",
        "list",
    ],
)
def test_lexica(tmp_path, content, sums):
    (tmp_path / "lexicon").write_text(content)
    lexicon = read_lexicon(tmp_path / "lexicon")
    total, per_word, _ = np.split(lexicon.features(["Kindness kind of hurt, I like to say."])[0], 3)
    assert dict(zip(lexicon.categories, total, strict=True)) == sums
    np.testing.assert_allclose(per_word, total / 8)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("word,care\nhurt,NaN\nkind,1\nfair,1\n", "'NaN' is not a number"),
        ("word,emotion,note,score\nhurt,fear,new,1\n", "emotion or note"),
        ("0.5,1\n0.2,1\n", "no column has words"),
    ],
)
def test_an_unclear_lexicon_is_refused(tmp_path, content, cause):
    (tmp_path / "lexicon").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_lexicon(tmp_path / "lexicon")


def test_an_accent_matches_however_it_is_stored(tmp_path):
    (tmp_path / "lexicon").write_text("cafe\u0301\nother\n", "utf-8-sig")
    counts = read_lexicon(tmp_path / "lexicon").features(["A caf\u00e9", "A cafe\u0301", "A cafe"])
    assert counts[:, 0].tolist() == [1, 1, 0]


def test_a_feature_table_is_matched_by_id_and_leaves_out_labels(tmp_path):
    write_jsonl(tmp_path / "train.jsonl", [{"id": n, "text": "x", "face": n % 2} for n in (1, 2)])
    gold = read_split(tmp_path, "train")
    (tmp_path / "liwc.csv").write_text("id,Face,WC,Tone,note\n2,0,7,0.5,b\n1,1,9,,a\n")
    assert table_features(tmp_path / "liwc.csv", [gold])[0].tolist() == [[9, 0], [7, 0.5]]
    (tmp_path / "liwc.csv").write_text("id,WC\n2,7\n")
    with pytest.raises(InputError, match="lacks 1 of the 2 rows"):
        table_features(tmp_path / "liwc.csv", [gold])


@pytest.mark.parametrize("kind", ["lda", "nmf"])
def test_topics_do_not_depend_on_the_texts_that_are_mapped(kind):
    train = [" ".join(random.Random(n).sample(WORDS[4:], 4)) for n in range(100)]
    alone, among = (
        mixtures(kind, train, texts, Recipe("x", "x"))
        for texts in (train[:1], [train[0], *["law"] * 50])
    )
    np.testing.assert_allclose(alone[0], among[0], atol=0.02)
    assert alone.sum() == pytest.approx(1)


def test_context_is_in_document_order_and_its_labels_are_the_models_own(tmp_path):
    write_tokenizer(tmp_path)
    tokenize = WindowTokenizer(tmp_path / "tokenizer.json", max_tokens=7)
    passages = Passages(["law", "faith", "the forest", "bus"], np.array([2, 0, NONE, NONE]))
    repeats_the_last_label = Inputs(
        context=True, branches={"context": [Layer([[5.0, 0.0]], [0.0])]}
    )
    windows = repeats_the_last_label.windows(tokenize, passages)
    assert [" ".join(WORDS[n] for n in ids[1:-1]) for ids in windows.ids] == [
        "the forest [SEP] law",
        "forest [SEP] law [SEP] faith",
        "the forest",
        "bus",
    ]
    logits = repeats_the_last_label.logits(
        lambda _: np.array([[-1.0], [-1], [1], [-1]]), tokenize, passages
    )
    assert logits[:, 0].tolist() == [4, 4, 1, -1]


def test_a_bundle_with_context_and_a_word_list(tmp_path, monkeypatch):
    """Only the list knows "shrine", and only the sentence before tells what "on time" is."""
    choose = random.Random(0)
    for split, documents in {"train": 150, "validation": 40, "test": 40}.items():
        rows = []
        for doc in range(documents):
            texts = choose.choices(["The shrine.", "The street.", "The law.", "On time."], k=4)
            rows += [
                {
                    "doc": doc,
                    "n": n,
                    "text": text,
                    "tradition": "shrine" in text,
                    "face": "law" in text
                    or texts[max(0, n - 1) : n + 1] == ["The law.", "On time."],
                }
                for n, text in enumerate(texts)
            ]
        write_jsonl(tmp_path / f"data/{split}.jsonl", rows[::-1])
    (tmp_path / "words.txt").write_text("shrine\n")
    recipe = write_recipe(
        tmp_path, extra=f'signals = {{ context = true, lexica = ["{tmp_path}/words.txt"] }}'
    )
    run = hvtag.train(recipe, data=tmp_path / "data", output=tmp_path / "run", quiet=True)
    (tmp_path / "words.txt").unlink()
    options = {
        "model": hvtag.export(run, tmp_path / "bundle").folder,
        "per": "sentence",
        "language_check": False,
    }

    documents = ["The street. The shrine. The law.", "On time. The law. On time."]
    tagged = hvtag.annotate_texts(documents, **options)
    assert tagged["hv_values"].to_list() == [[], ["tradition"], ["face"], [], ["face"], ["face"]]
    monkeypatch.setattr(tagger, "SENTENCES_AT_ONCE", 2)
    apart = pl.concat(hvtag.annotate_texts(each, **options) for each in documents)
    assert apart.drop("hv_row").equals(tagged.drop("hv_row"))
