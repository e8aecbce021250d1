import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvtag.documents import prepare
from hvtag.options import Options
from hvtag.sentences import LETTER, split


@pytest.mark.parametrize(
    "marked",
    [
        "The U.S. Senate met on Jan. 5.",
        "The hon. Member spoke.| My right hon. and learned Friend left.",
        "Ms. Ortiz met Dr. Who and George W. Bush.",
        "Prices rose 2 per cent. in a year.",
        "We value\nour freedom.| We value\r\nour homes.",
        "A heading|\n\nThe text begins|\r\n \r\nAnd goes on.",
        "We need:|\n• clean air|\n• safe streets",
        'She said "We care.| We act."| Then she left.',
        "‘We care.| We act.’| It’s the workers’ day.",
        '"Why?" she asked.',
        "We won.| (Applause.)| Thank you.",
        "Be fair.| Be kind ☝ now.| Be free 🕊.",
        "i love it.| it is great!",
    ],
)
def test_sentences_end_where_marked(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in split(text)] == [each.strip() for each in marked.split("|")]


def test_a_paragraph_number_is_not_a_sentence():
    text = "It ends. 12. We begin.\n\n* * *\n\n13."
    assert [text[a:b] for a, b in split(text)] == ["It ends.", "We begin."]


pieces = [
    "We",
    "go",
    "Mr.",
    "U.S.",
    "12",
    ".",
    "?",
    "...",
    " ",
    " ",
    "\n",
    "\r",
    '"',
    "’",
    "(",
    ")",
    "☝",
    "。",
    "\u2028",
]


@given(st.one_of(st.lists(st.sampled_from(pieces), max_size=40).map("".join), st.text()))
def test_sentences_are_in_order_and_hold_every_letter(text):
    end_of_last = 0
    for start, end in split(text):
        assert end_of_last <= start < end
        assert not LETTER.search(text, end_of_last, start)
        assert text[start:end] == text[start:end].strip()
        end_of_last = end
    assert not LETTER.search(text, end_of_last)


@given(st.text(st.characters()))
def test_any_characters_get_a_status(text):
    document = prepare(text, Options())
    assert (document.status == "empty") == (not LETTER.search(text))
