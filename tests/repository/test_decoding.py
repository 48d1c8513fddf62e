import codecs

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from stalework.repository.decoding import SHOW_INVALID, TextFile, as_utf8, readable
from stalework.repository.files import UnreadableError

WORDS = "Café — 5 € 🛒"
SAVED = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]
MARKS = [mark for mark, _ in SAVED]
PIECES = [*MARKS, b"\r", b"\n", b"a", b"\xe9", b"\xc3\xa9", b"\x81", b"\xd8\x3d", b"\xdc\x80"]

pieces = st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join)
files = st.tuples(st.sampled_from(MARKS), pieces).map(b"".join)


def in_blocks(data, size):
    blocks = (data[at : at + size] for at in range(0, len(data), size))
    return b"".join(as_utf8(blocks)).decode(errors=SHOW_INVALID)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        *((mark + WORDS.encode(encoding), WORDS) for mark, encoding in SAVED),
        ("Café — 5 €".encode("cp1252"), "Café — 5 €"),
        ("Zoë's ".encode() + "“café”".encode("cp1252"), "Zoë's “café”"),
        (b"caf\xe9", "café"),
        (b"a\x81b", "a\ufffdb"),
        (codecs.BOM_UTF16_LE + "a🛒".encode("utf-16-le")[:-2], "a\ufffd"),
        (codecs.BOM_UTF16_BE + "a🛒".encode("utf-16-be")[:-1], "a\ufffd"),
        (b"[]", "[]"),
        (codecs.BOM_UTF8, ""),
    ],
)
def test_a_file_reads_the_same_whole_and_in_blocks(data, text):
    assert readable(TextFile.decode(data).text) == text
    assert in_blocks(data, 1) == in_blocks(data, 100) == text


def test_half_of_a_last_character_is_not_text_and_stays_last():
    file = TextFile.decode(codecs.BOM_UTF16_LE + "ab".encode("utf-16-le")[:-1])
    assert file.text == "a"
    assert file.encode("ax") == codecs.BOM_UTF16_LE + "axb".encode("utf-16-le")[:-1]


def test_blocks_show_half_of_a_last_character_so_that_a_cut_is_noticed():
    assert in_blocks(codecs.BOM_UTF16_LE + "a\nb".encode("utf-16-le")[:-1], 100) == "a\n\ufffd"


@pytest.mark.parametrize("size", [1, 2, 100])
def test_blocks_end_every_line_with_a_line_feed(size):
    assert in_blocks(b"a\r\nb\rc\nd\r", size) == "a\nb\nc\nd\n"


@pytest.mark.parametrize("data", [bytes(100), "text".encode("utf-16-le"), "text".encode("utf-32")])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(UnreadableError, match="it is not text"):
        TextFile.decode(data)


@given(files, st.integers(0, 20))
def test_a_write_keeps_every_other_byte(data, at):
    assume(b"\x00" not in data)
    file = TextFile.decode(data)
    assert file.encode(file.text) == data
    written = file.encode(f"{file.text[:at]}[NEW]{file.text[at:]}")
    assert written.replace("[NEW]".encode(file.encoding.name), b"") == data


@given(files, st.integers(1, 5))
def test_where_blocks_are_cut_changes_nothing(data, size):
    assert in_blocks(data, size) == in_blocks(data, len(data) + 1)
