"""Between plain text and the Markdown of one line or cell."""

import html
import re
import unicodedata
from collections.abc import Sequence

from stalework.repository.decoding import readable
from stalework.repository.files import clean

MARKER_WORDS = (
    r"needs[\s_-]{1,9}+clarification|需要?澄清|待澄清|需要?釐清|待釐清|需要明确|要明確化|要確認"
    r"|明確化が必要|명확화 ?필요|확인 ?필요|(?:требует(?:ся)?|нужно) уточнени[ея]"
    r"|(?:necesita|requiere) (?:aclaraci|clarificaci)[oó]n|klärung (?:erforderlich|nötig)"
    r"|(?:precisa|necessita) (?:de )?(?:esclarecimento|clarificação)|klärungsbedarf"
    r"|à clarifier|clarification (?:requise|nécessaire)|cần làm rõ"
)
"""What a marker starts with, in Spec Kit and as agents translate it."""

LONGEST_LINE = 200_000
"""A file with a longer one, not counting its images, is refused."""

_ENTITY = r"&#?\w{1,8};"
_MARKUP = re.compile(
    rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|`(?P<code>[^`]*+)`|(?P<entity>{_ENTITY})"
    r"|(?P<gap><br ?/?>)|\*\*|~~|\{\{[^{}]*+\}\}",
    re.IGNORECASE,
)
_STRUCK = re.compile(r"~~(?>(?:[^~]|~(?!~))*)~~")
_SPECIAL = re.compile(r"[\\`*~\[]|(?<![^\W_])_|(?<=\{)\{|(?<=\bA):")
_AS_ENTITY = re.compile(
    rf"(?={_ENTITY})&|<|(?<=--)>"
    rf"|[\[【\uff3b](?=[\W_]{{0,9}}(?:needs|known|clarif|{MARKER_WORDS}))"
    r"|(?<!\[)(?-i:N(?=EEDS CLARIFICATION))",
    re.IGNORECASE,
)
_UNSEEN = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"
    r"|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_NO_VALUE = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "none", "null", "tbd", "...", "…"}


def plain(markdown: str) -> str:
    """The text without its markup and unfilled placeholders, on one line."""
    markdown = markdown.strip()
    if len(markdown) > LONGEST_LINE:  # A paragraph of many lines. The file keeps the rest.
        markdown = f"{markdown[:LONGEST_LINE]}…"
    for mark in ("__", "_", "*"):
        inner = markdown[len(mark) : -len(mark)]
        if inner and markdown == f"{mark}{inner}{mark}" and mark not in inner:
            markdown = inner
    return " ".join(readable(_MARKUP.sub(_unmarked, markdown)).split())


def _unmarked(found: re.Match[str]) -> str:
    if found["entity"]:
        return html.unescape(found["entity"])
    if found["code"] is not None:
        return "" if found["code"].startswith("{{") else found["code"].replace("\\|", "|")
    return found["escaped"] or (" " if found["gap"] else "")


def value(markdown: str) -> str:
    """As `plain`, but what is struck through, and a dash or `n/a`, is no value."""
    text = plain(_STRUCK.sub("", markdown))
    return "" if text.lower() in _NO_VALUE else text


def words(text: str) -> str:
    """A name in lower case with underscores: `⚠️ Known Gap` gives `known_gap`."""
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def wording(text: str) -> str:
    """What two spellings of one question share, whatever their case and punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.findall(r"[^\W_]+|[+#<>=%$]", folded))


def inert(text: str) -> str:
    """Without the escape codes and direction overrides that would make it show as other text."""
    return clean(_CONTROL.sub(" ", _UNSEEN.sub("", text)))


def fold(typed: str) -> str:
    """Typed text on one line, as it reads back once written."""
    return " ".join(inert(typed).split())


def escape(typed: str) -> str:
    """Markdown for typed text, which can start no marker, comment, tag or emphasis."""
    text = _AS_ENTITY.sub(lambda found: _entity(found[0]), fold(typed))
    return _SPECIAL.sub(r"\\\g<0>", text)


def escape_cell(typed: str) -> str:
    return escape(typed).replace("|", "\\|")


def row_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def header_lines(titles: Sequence[str]) -> list[str]:
    return [row_line(titles), row_line(["---"] * len(titles))]


def _entity(character: str) -> str:
    return html.escape(character) if character in "&<>" else f"&#{ord(character)};"


def unquoted(text: str) -> str:
    """An answer without the quotation marks around it."""
    if len(text) > 2 and text[0] in '"“' and text[-1] in '"”':
        return text[1:-1]
    return text
