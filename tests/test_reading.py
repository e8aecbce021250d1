"""Files as people really save them."""

import csv
import gzip
import io
import json
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hvtag
from helpers import NATURE, PLAIN, RULES, carried, read_jsonl
from hvtag.errors import InputError
from hvtag.options import Options
from hvtag.reading.rows import MAX_NESTING, MAX_ROW_CHARACTERS
from hvtag.reading.source import Source, open_source

TABLE = [
    ["id", "who", "text"],
    ["007", "Renée", 'They call it "reform"; it takes £20 a week, and it’s cruel.'],
    ["000", "NA", "We value\nour freedom."],
    ["1e5", "None", NATURE],
]
EXPECTED = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def saved(rows=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SPREADSHEETS = {
    "clean.csv": saved(),
    "semicolons.csv": saved(delimiter=";"),
    "pipes.csv": saved(delimiter="|"),
    "tabs.csv": saved(delimiter="\t"),
    "from-pandas.tsv": saved(delimiter="\t", lineterminator="\n"),
    "from-r.tsv": saved(delimiter="\t", quoting=csv.QUOTE_ALL),
    "bom.CSV": saved().encode("utf-8-sig"),
    "windows.csv": saved(delimiter=";").encode("cp1252"),
    "unicode-text.txt": saved(delimiter="\t").encode("utf-16"),
    "hint.csv": "sep=;\r\n" + saved(delimiter=";"),
    "title.csv": "Speeches, by member\r\n\r\n" + saved(),
    "padded-title.csv": saved([["Speeches", "", ""], ["", "", ""], *TABLE]),
    "empty-rows.csv": saved([*TABLE[:2], [], ["", "", ""], *TABLE[2:], ["", " ", ""]]),
    "trailing-separator.csv": saved([[*row, ""] for row in TABLE]),
    "compressed.csv.gz": gzip.compress(saved().encode()),
    "no-extension": saved(),
}


@pytest.mark.parametrize("name", SPREADSHEETS)
def test_a_spreadsheet_export_reads_like_a_clean_file(tag, name):
    rows = tag(SPREADSHEETS[name], name)
    assert [carried(row) for row in rows] == EXPECTED
    assert [(row["hv_row"], row["hv_n_sentences"]) for row in rows] == [(1, 1), (2, 1), (3, 1)]


cells = st.text(st.sampled_from(list("ab1 \\,;\t|\"\n'é’")), max_size=8)


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=6),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_survive_any_separator(tmp_path_factory, rows, separator, quoting):
    table = [["id", "a", "text"], *([str(n), *row] for n, row in enumerate(rows))]
    path = tmp_path_factory.getbasetemp() / "property.csv"
    path.write_bytes(saved(table, delimiter=separator, quoting=quoting).encode())
    with open_source(Source(path.name, path), Options()) as opened:
        assert [list(row.fields.values()) for row in opened.table.rows] == table[1:]


def test_column_names_match_in_any_letter_case(tag):
    content = f'ID,Headline, BODY\n1,Forests,"{NATURE}"\n'
    assert tag(content, "in.csv")[0]["hv_n_sentences"] == 1
    (row,) = tag(content, "in.csv", text=["headline", "body"], keep="id")
    assert (row["hv_n_sentences"], carried(row)) == (2, {"ID": "1"})


def test_a_quote_in_tsv_is_an_ordinary_character(tag):
    rows = tag('id\ttext\n1\t"We agree\n2\tto differ"\n3\t"Wholly quoted."\n', "in.tsv")
    assert [row["text"] for row in rows] == ['"We agree', 'to differ"', '"Wholly quoted."']
    assert tag('id\ttext\n1\t"Yes."\n', "in.tsv", quoted=True)[0]["text"] == "Yes."


@pytest.mark.parametrize("name", ["in.tsv", "parlamint.txt"])
def test_a_table_without_a_header_keeps_its_first_row(tag, name):
    rows = tag(f"GB_2020-01-07.u1\t{NATURE}\nGB_2020-01-07.u2\t{RULES}\n", name)
    assert [row["column_2"] for row in rows] == [NATURE, RULES]
    assert [row["hv_values"] for row in rows] == [["universalism_nature"], ["conformity_rules"]]


def test_a_doubtful_first_row_is_asked_about(tag):
    content = f"1\tOrder\n2\t{NATURE}\n3\t{RULES}\n"
    with pytest.raises(InputError, match="--header or --no-header"):
        tag(content, "in.tsv")
    assert len(tag(content, "in.tsv", header=False)) == 3


@pytest.mark.parametrize("title", ["Speech", "Speeches, by member", "Exported,2024-01-01"])
def test_a_title_is_not_taken_for_the_header(tag, title):
    rows = tag(f"{title}\nid,text\n1,{RULES}\n2,{PLAIN}\n", "in.csv")
    assert [carried(row) for row in rows] == [
        {"id": "1", "text": RULES},
        {"id": "2", "text": PLAIN},
    ]


def test_a_first_row_without_text_is_not_taken_for_a_title(tag):
    rows = tag(f"u1\t\nu2\t{NATURE}\nu3\t{RULES}\n", "in.tsv")
    assert [row["hv_status"] for row in rows] == ["empty", "ok", "ok"]


def test_a_first_headline_is_not_taken_for_the_header(tag):
    with pytest.raises(InputError, match="--no-header"):
        tag("Court fines tannery for pollution\nRowers win their third title\n", "in.csv")


def test_quoting_that_starts_late_in_a_tsv_is_noticed(tag):
    rows = tag(
        saved([["id", "text"], *[["1", ""]] * 900, ["2", "We\nagree"]], delimiter="\t"), "in.tsv"
    )
    assert [row["text"] for row in rows[900:]] == ["We\nagree"]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_rs_write_table_is_read(tag, separator):
    lines = ['"id"|"text"', '"1"|7|"She said \\"no\\"."', '"2"|8|"Yes."', '"3"|9|"A\\b."']
    rows = tag("\n".join(lines).replace("|", separator), "in.tsv")
    assert [(row[""], row["id"], row["text"]) for row in rows] == [
        ("1", "7", 'She said "no".'),
        ("2", "8", "Yes."),
        ("3", "9", "A\\b."),
    ]


def test_a_backslash_before_a_doubled_or_closing_quote_is_text(tag):
    texts = ['{"a": "\\"b\\""}', "a, b\\"]
    assert [
        row["text"] for row in tag(saved([["id", "text"], *enumerate(texts)]), "in.csv")
    ] == texts


def test_one_stray_byte_does_not_garble_a_file(tag):
    content = "text\nIt’s Renée’s café.\n".encode() + b"Caf\xe9.\n"
    with pytest.raises(InputError, match="mixes UTF-8"):
        tag(content, "in.csv")
    assert [row["text"] for row in tag(content, "in.csv", encoding="utf-8")] == [
        "It’s Renée’s café."
    ]


@pytest.mark.parametrize("name", ["text", "Utterance"])
def test_one_column_keeps_its_commas(tag, name):
    assert [row[name] for row in tag(f"{name}\n{NATURE}\n{NATURE}\n", "in.csv")] == [NATURE] * 2


def test_repeated_column_names_lose_no_cell(tag):
    (row,) = tag("n,n,text,n_2\n1,2,Yes.,3\n", "in.csv")
    assert carried(row) == {"n": "1", "n_3": "2", "text": "Yes.", "n_2": "3"}


def test_a_broken_row_is_set_aside_and_swallows_no_other(tag, tmp_path):
    rows = tag('id,text\n1,"Unclosed\n2,Fine.\n3,One,too many\n4,"Also fine."\n', "in.csv")
    assert [(row["id"], row["hv_row"]) for row in rows] == [("2", 2), ("4", 4)]
    assert [row["line"] for row in read_jsonl(tmp_path / "out.jsonl.rejected")] == [2, 4]


def test_a_long_cell_is_read(tag):
    assert len(tag(f"text,notes\nYes.,{'x' * 200_000}\n", "in.csv")[0]["notes"]) == 200_000


def test_encoding_overrides_the_guess(tag):
    content = "who,text\nДмитрий,Yes.\n".encode("cp1251")
    assert tag(content, "in.csv", encoding="cp1251")[0]["who"] == "Дмитрий"


@pytest.mark.parametrize(
    "text",
    [
        f"{NATURE}\r\n\r\nWell, yes.\r\n",
        f"1.\t{NATURE}\n2.\t{RULES}\n",
        f"\t{NATURE}\n\t{RULES}",
        f"Ada:\t{NATURE}\nBo:\t{RULES}",
    ],
)
def test_a_text_file_is_one_document(tag, text):
    (row,) = tag(text, "speech.txt")
    assert (row["text"], row["hv_n_sentences"]) == (text, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_jsonl_lines_end_only_at_a_line_feed(tag, encoding):
    rows = tag('{"text":"a\u2028b\x85c"}\r\n\r\n{"text":"é"}'.encode(encoding))
    assert [(row["text"], row["hv_row"]) for row in rows] == [("a\u2028b\x85c", 1), ("é", 2)]


@pytest.mark.parametrize(("padding", "newline"), [(5 * 2**20, "\n"), (0, "\r")])
def test_jsonl_rows_follow_a_very_long_first_line_or_a_carriage_return(tag, padding, newline):
    rows = [{"text": NATURE, "pad": "x" * padding}, {"text": RULES}]
    tagged = tag("".join(json.dumps(row) + newline for row in rows))
    assert [row["text"] for row in tagged] == [NATURE, RULES]


def test_text_can_be_nested_joined_or_late(tag):
    rows = [*[{"id": 1}] * 500, {"post": {"lead": NATURE}, "rest": [RULES, PLAIN]}]
    tagged = tag(rows, text=["post.lead", "absent", "rest"], per="sentence")
    assert [row["hv_text"] for row in tagged[500:]] == [NATURE, RULES, PLAIN]
    assert tagged[501]["hv_start"] == len(NATURE) + 2


LINE = json.dumps({"body": "[deleted]"}).encode() + b"\n"


@pytest.mark.parametrize(
    ("name", "compress"), [("a.jsonl.gz", gzip.compress), ("RC_1.zst", zstd.compress)]
)
def test_every_member_is_read_and_a_cut_file_fails(tag, tmp_path, name, compress):
    with pytest.raises(InputError, match=name):
        tag(compress(LINE * 500)[:-4], name)
    assert not (tmp_path / "out.jsonl").exists()
    assert len(tag(compress(LINE) + compress(LINE * 2), name)) == 3


def test_a_cut_late_in_a_file_names_the_last_good_row(tag):
    line = json.dumps({"body": "", "pad": "x" * 10_000}).encode() + b"\n"
    with pytest.raises(InputError, match=r"after row \d\d\d"):
        tag(gzip.compress(line * 900)[:-4], "a.jsonl.gz")


def test_the_long_zstd_window_is_read(tag):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    content = packer.compress(LINE) + packer.flush()
    with pytest.raises(zstd.ZstdError):
        zstd.decompress(content)
    assert tag(content, "RC_2021-06.zst")[0]["hv_status"] == "placeholder"


def test_nesting_past_the_limit_is_set_aside(tag, tmp_path):
    def nested(levels):
        return '{"text":"Yes.","a":' + "[" * (levels - 1) + "]" * (levels - 1) + "}\n"

    assert len(tag(nested(MAX_NESTING) + nested(MAX_NESTING + 1) + nested(100_000))) == 1
    reasons = [row["reason"] for row in read_jsonl(tmp_path / "out.jsonl.rejected")]
    assert reasons == ["nested deeper than the limit of 100 levels"] * 2


@pytest.mark.parametrize(
    ("name", "opening", "unit", "message"),
    [
        ("a.jsonl.gz", '{"text":"', "x" * 1024, "line 1 is over the limit"),
        ("a.csv.gz", 'id,text\n1,"', "x" * 1023 + "\n", "row at line 2 .* unclosed"),
        ("a.txt.gz", "", "x" * 1023 + "\n", "document is over the limit"),
    ],
    ids=["jsonl", "csv", "text"],
)
def test_a_row_past_the_limit_is_refused(tag, name, opening, unit, message):
    content = opening + unit * (MAX_ROW_CHARACTERS // 1024 + 1)
    with pytest.raises(InputError, match=message):
        tag(gzip.compress(content.encode(), 1), name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'[\n {\n  "text": "Yes."\n }\n]', "turns an array into one object a line"),
        ("a.parquet", b"id,text\n1,Yes.\n", "Parquet"),
        ("a.xlsx", b"PK\x03\x04\x14\0\0\0", "not text"),
    ],
)
def test_another_kind_of_file_is_named_as_such(tag, name, content, message):
    with pytest.raises(InputError, match=message):
        tag(content, name)


def test_files_of_one_name_are_told_apart_in_one_output(tmp_path):
    for outlet in ("post", "herald"):
        (tmp_path / outlet).mkdir()
        (tmp_path / outlet / "a.txt").write_text(NATURE)
    hvtag.annotate([tmp_path / "post/a.txt", tmp_path / "herald/a.txt"], tmp_path / "o.jsonl")
    names = [row["hv_file"] for row in read_jsonl(tmp_path / "o.jsonl")]
    assert names == [str(tmp_path / "post/a.txt"), str(tmp_path / "herald/a.txt")]
