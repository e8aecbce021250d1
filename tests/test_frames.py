"""Texts and frames in memory."""

import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import hvtag
from helpers import NATURE, RULES, SAMPLES
from hvtag.errors import UsageError


@pytest.mark.parametrize("options", [{}, {"per": "sentence", "mode": "gated"}, {"keep": ["id"]}])
def test_a_frame_gets_what_a_file_gets(tmp_path, options):
    frame = pl.read_ndjson(SAMPLES / "news.jsonl").with_columns(day=datetime.date(2024, 1, 1))
    frame.write_parquet(tmp_path / "in.parquet")
    hvtag.annotate(tmp_path / "in.parquet", **options)
    expected = pl.read_parquet(tmp_path / "in.hvtag.parquet")
    assert_frame_equal(
        hvtag.annotate_frame(frame, **options),
        expected.with_columns(hv_file=pl.lit(None, pl.String)),
    )


def test_texts_can_be_any_iterable_or_one_string():
    tagged = hvtag.annotate_texts(iter([*[None] * 2500, NATURE + "\ud83d", float("nan")]))
    assert tagged["hv_row"].to_list() == list(range(1, 2503))
    assert tagged["hv_values"].to_list()[-3:] == [None, ["universalism_nature"], None]
    assert hvtag.annotate_texts(RULES)["hv_conformity_rules"].to_list() == [1]
    with pytest.raises(UsageError, match="not dict"):
        hvtag.annotate_texts([{"text": RULES}])
    assert hvtag.annotate_texts([]).schema == tagged.schema


def test_nested_fields_of_a_frame_can_be_named():
    frame = pl.DataFrame({"post": [{"id": 5, "body": f"{NATURE} {RULES}"}]})
    tagged = hvtag.annotate_frame(frame, text="post.body", keep="post.id,hv_text", per="sentence")
    assert tagged.select("post.id", "hv_text").rows() == [(5, NATURE), (5, RULES)]


@pytest.mark.parametrize("options", [{"pre": "sentence"}, {"per": "word"}, {"shard": "1/2"}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        hvtag.annotate_texts(NATURE, **options)
