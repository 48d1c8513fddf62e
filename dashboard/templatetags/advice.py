"""Shows advice and measurements. Load it with `{% load advice %}`."""

import re
from collections.abc import Iterable, Sequence

from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

from dashboard.excerpts import excerpt
from stalework.consult.prompt import case_of
from stalework.models import Consultation
from stalework.rules.goals import format_measure

register = template.Library()
register.filter("measure", format_measure)

# No HTML, links or images: a reply must not be able to run, fetch or disguise anything.
# Stars, underscores and dashes are code more often than style, so nearly all stay as they are.
_MARKDOWN = MarkdownIt("zero").enable(["fence", "backticks"])
_BOLD = re.compile(r"(?<!\S)\*\*([^\W_][^*\n]*(?<=[\w.:!?]))\*\*(?=[.,:;!?]?(?:\s|$))")
_CASE = MarkdownIt("zero", {"breaks": True}).enable(
    ["fence", "list", "newline", "heading", "table"]
)
_TONES = {
    "red": ("failed", "farther", "blocked"),
    "amber": ("waiting", "unparsed", "unchanged", "partial", "low"),
    "green": ("answered", "achieved", "closer", "success", "high"),
    "blue": ("queued", "running", "medium"),
}


def _with_bold_words(renderer: object, tokens: Sequence[Token], place: int, *_: object) -> str:
    return _BOLD.sub(r"<strong>\1</strong>", escapeHtml(tokens[place].content))


_MARKDOWN.add_render_rule("text", _with_bold_words)


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_MARKDOWN.render(excerpt(text)).replace("<p>", '<p class="spaced">'))


@register.filter
def question(prompt: str) -> SafeString:
    """A prompt laid out for a person, whose form takes the place of the reply's format."""
    tokens = _CASE.parse(case_of(prompt))
    for token in tokens:
        token.tag = "h3" if token.type.startswith("heading") else token.tag
        token.attrs.pop("style", None)
    return SafeString(_CASE.renderer.render(tokens, _CASE.options, {}))


@register.filter
def tone(word: str) -> str:
    return next((name for name, words in _TONES.items() if word in words), "grey")


@register.filter
def for_advice(consultations: Iterable[Consultation]) -> list[Consultation]:
    """Newest first, and without the calls that only fetched suggestions."""
    asked = (each for each in consultations if each.purpose == Consultation.Purpose.ADVICE)
    return sorted(asked, key=lambda each: (each.iteration, each.pk), reverse=True)
