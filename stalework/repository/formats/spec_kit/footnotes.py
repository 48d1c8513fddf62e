"""What is kept of a marker once its answer stands in its place.

It is a link definition, which Markdown does not show. It is encoded, since Spec Kit and agents
search a spec for the marker's words, and would take a plain copy for an open question.
"""

import json
from base64 import b64decode, b64encode
from contextlib import suppress

import msgspec

from stalework.repository.files import clean
from stalework.repository.page import FOOTNOTE, Page


class Footnote(msgspec.Struct, frozen=True, array_like=True):
    question: str
    references: str
    marker: str
    answer: str
    """As it was written in the marker's place, between `before` and `after`."""
    before: str
    after: str

    def line(self, gap: str) -> str:
        data = json.dumps(msgspec.to_builtins(self), ensure_ascii=False, separators=(",", ":"))
        encoded = b64encode(data.encode(errors="surrogatepass")).decode()
        return f"[answered {gap}]: #{encoded}"


def find_footnotes(page: Page) -> dict[int, Footnote]:
    """By line. One that was damaged is passed over, as if the marker had been removed by hand."""
    found = {}
    for number, line in enumerate(page.lines):
        if written := FOOTNOTE.match(line):
            with suppress(ValueError, RecursionError, msgspec.ValidationError):
                question, references, *rest = msgspec.convert(
                    json.loads(b64decode(written[1])), tuple[str, str, str, str, str, str]
                )
                found[number] = Footnote(clean(question), clean(references), *rest)
    return found
