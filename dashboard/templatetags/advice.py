"""Shows advice and measurements. Load it with `{% load advice %}`."""

from collections.abc import Iterable

from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from stalework.consult.prompt import case_of
from stalework.models import Consultation
from stalework.rules.goals import format_measure

register = template.Library()
register.filter("measure", format_measure)

# No HTML, links or images: a reply must not be able to run, fetch or disguise anything.
_BLOCKS = ["fence", "list", "newline"]
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable([*_BLOCKS, "backticks", "emphasis"])
# A case quotes commands and names, whose stars and underscores are not emphasis.
_CASE = MarkdownIt("zero", {"breaks": True}).enable([*_BLOCKS, "heading", "table"])
_TONES = {
    "red": ("failed", "farther", "blocked"),
    "amber": ("waiting", "unparsed", "unchanged", "partial", "low"),
    "green": ("answered", "achieved", "closer", "success", "high"),
    "blue": ("queued", "running", "medium"),
}


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_MARKDOWN.render(text))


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
