"""The columns of `hvtag annotate`, with the embedded model."""

import hashlib
import shutil

import pytest

import hvtag
from helpers import NATURE, PLAIN, RULES, SAMPLES, carried, cli, read_jsonl, record_of
from hvtag.errors import UsageError
from hvtag.taxonomy import LABELS, VALUES

SCORES = [
    *(f"hv_{label}" for label in LABELS),
    *(f"hv_{label}_p" for label in LABELS),
    *(f"hv_{value}_con" for value in VALUES),
]


def test_the_sample_is_tagged_beside_itself_with_a_record(tmp_path):
    source = shutil.copy(SAMPLES / "news.jsonl", tmp_path)
    done = cli("annotate", source)

    assert (done.returncode, done.stdout) == (0, "")
    output = tmp_path / "news.hvtag.jsonl"
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["news.hvtag.jsonl", "news.hvtag.jsonl.run.json", "news.jsonl"]
    rows = read_jsonl(output)
    assert [carried(row) for row in rows] == read_jsonl(SAMPLES / "news.jsonl")
    assert list(rows[0])[4:] == [
        *("hv_file", "hv_row", "hv_model", "hv_status", "hv_n_sentences", "hv_values"),
        *SCORES,
    ]
    assert max(map(len, rows[0])) <= 32
    assert [row["hv_row"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert [row["hv_n_sentences"] for row in rows] == [3, 3, 2, 2, 1, 0]
    assert [row["hv_values"] for row in rows[2::2]] == [["achievement"], []]

    record = record_of(output)
    assert record["model"]["id"] == rows[0]["hv_model"]
    content = (SAMPLES / "news.jsonl").read_bytes()
    assert record["inputs"][0]["sha256"] == hashlib.sha256(content).hexdigest()
    assert record["counts"].items() >= {"rows_in": 6, "sentences": 11, "empty": 1}.items()
    assert record["options"]["mode"] == hvtag.info()["default_mode"]
    assert record["versions"]["hvtag"] == hvtag.__version__


def test_a_document_is_the_mean_of_its_sentences(tag):
    text = f"{NATURE} {RULES}\n\n12.\n\n{PLAIN} Pollution is destroying the oceans."
    (document,) = tag([{"id": 7, "text": text}])
    rows = tag([{"id": 7, "text": text}], per="sentence")

    assert [row["hv_sentence_index"] for row in rows] == [0, 1, 2, 3]
    assert all(text[row["hv_start"] : row["hv_end"]] == row["hv_text"] for row in rows)
    assert all(carried(row) == {"id": 7} for row in rows)
    for name in SCORES:
        assert document[name] == pytest.approx(sum(row[name] for row in rows) / 4, abs=1e-4)
    assert document["hv_values"][0] == "universalism_nature"
    assert (document["hv_universalism_nature"], document["hv_universalism_nature_con"]) == (
        0.5,
        0.25,
    )


def test_no_split_takes_a_row_for_one_sentence(tag):
    (row,) = tag([{"text": f" {NATURE} {RULES}\n"}], split=False, per="sentence")
    assert (row["hv_text"], row["hv_start"]) == (f"{NATURE} {RULES}", 1)


@pytest.mark.parametrize("per", ["document", "sentence"])
def test_what_cannot_be_scored_keeps_its_row_with_nulls_and_a_reason(tag, per):
    statuses = {
        "": "empty",
        " \n": "empty",
        "12. 13.": "empty",
        None: "empty",
        True: "empty",
        float("nan"): "empty",
        "[deleted]": "placeholder",
        " [removed]\n": "placeholder",
        "Wir müssen die Natur und unsere Freiheit schützen.": "not_english",
        "Мир": "not_english",
    }
    rows = tag([*({"text": text} for text in statuses), {"other": 1}], per=per)
    assert [row["hv_status"] for row in rows] == [*statuses.values(), "empty"]
    assert {row[name] for row in rows for name in ["hv_values", *SCORES]} == {None}
    assert {row["hv_n_sentences"] for row in rows} == {0}


def test_the_language_check_works_by_sentence_and_can_be_turned_off(tag):
    french = "Nous devons protéger la nature et défendre notre liberté."
    rows = [{"text": f"{NATURE} {french} {RULES}"}, {"text": f"{french} Merci. {french}"}]
    assert [row["hv_n_sentences"] for row in tag(rows)] == [2, 0]
    assert tag.summary.counts["foreign_sentences"] == 4
    assert [row["hv_n_sentences"] for row in tag(rows, language_check=False)] == [3, 3]


def test_a_removed_body_leaves_its_title_to_be_scored(tag):
    (row,) = tag([{"title": NATURE, "selftext": "[removed]"}], text=["title", "selftext"])
    assert (row["hv_n_sentences"], row["hv_universalism_nature"]) == (1, 1)


def test_the_end_of_an_over_long_sentence_counts(tag):
    opening = "the bus stops outside the library and " * 20
    endings = ["pollution destroys forests rivers and wildlife and " * 14, opening]
    green, plain = tag([{"text": opening + ending} for ending in endings])
    assert tag.summary.counts["windowed_sentences"] == 2
    assert green["hv_universalism_nature_p"] > 5 * plain["hv_universalism_nature_p"]


def test_match_scores_a_topic_with_its_neighbours_and_ignore_skips_boilerplate(tag):
    text = "It rained. We met. Subscribe now. The climate\nbill passed. We left. It was late."
    rows = [{"text": text}, {"text": PLAIN}]

    def scored(**options):
        found = tag(rows, per="sentence", **options)
        return [row["hv_sentence_index"] for row in found if row["hv_status"] == "ok"]

    assert scored(match="climate bill") == [3]
    assert scored(match="climate", neighbours=1) == [2, 3, 4]
    assert scored(match="climate", neighbours=1, ignore="^Subscribe") == [1, 3, 4]
    assert scored(ignore=["Subscribe", "It|bus"]) == [1, 3, 4]
    assert [row["hv_status"] for row in tag(rows, match="climate")] == ["ok", "no_match"]


def test_columns_chooses_scores_by_group_or_name(tag):
    (row,) = tag([{"text": NATURE}], columns="presence,hv_face*,humility_p")
    chosen = ["hv_presence", "hv_face", "hv_face_p", "hv_humility_p", "hv_face_con"]
    assert [name for name in row if name in SCORES] == chosen
    with pytest.raises(UsageError, match="'valeus' is neither a group"):
        tag([{"text": NATURE}], columns="valeus")


@pytest.mark.parametrize("per", ["document", "sentence"])
def test_keep_lets_no_text_through_unless_asked(tag, per):
    rows = [{"id": 1, "text": NATURE, "title": RULES, "user": {"name": "Ada", "bio": PLAIN}}]
    (row,) = tag(rows, keep="user.name,id", per=per)
    assert carried(row) == {"id": 1, "user.name": "Ada"}
    assert "forests" not in str(row)
    if per == "sentence":
        assert tag(rows, keep="id,hv_text", per=per)[0]["hv_text"] == NATURE


def test_tagged_input_needs_replace_even_when_its_columns_come_late(tag):
    (first,) = tag([{"text": NATURE}])
    with pytest.raises(UsageError, match="--replace"):
        tag([*[{"text": ""}] * 3000, first])
    assert tag([{**first, "hv_stale": 1}], replace=True) == [first]


def test_a_gate_replaces_the_probability_of_what_it_stops(tag):
    rows = [{"text": PLAIN}, {"text": "The meeting is on Tuesday."}, {"text": NATURE}]
    direct, cascade = tag(rows, mode="direct"), tag(rows, mode="cascade")
    assert direct[0]["hv_ho_growth_p"] != direct[1]["hv_ho_growth_p"]
    assert cascade[0]["hv_ho_growth_p"] == cascade[1]["hv_ho_growth_p"] > 0
    # Each mode is calibrated on the sentences that it lets by.
    passed = cascade[2]["hv_universalism_nature_p"]
    assert passed == pytest.approx(direct[2]["hv_universalism_nature_p"], abs=0.01)
