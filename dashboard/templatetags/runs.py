"""Parts of the pages about runs. Load them with `{% load runs %}`."""

from pathlib import PurePosixPath
from shlex import quote

import platformdirs
from django import template
from django.conf import settings
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from dashboard.templatetags.stalework import is_on_this_machine, runnable, state_tag
from stalework.connect.programs import PROGRAMS
from stalework.connect.wire import command_to_allow
from stalework.models import Message
from stalework.rules.wording import Wording

register = template.Library()
register.filter(command_to_allow)

LABELS = {program.name: program.label for program in PROGRAMS}
BLANK_LETTERS = frozenset(
    map(chr, (0x34F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0))
) | frozenset(map(chr, (*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))))
"""Unicode calls these printable, and they leave no mark."""


@register.simple_tag
def tag_of(wording: Wording) -> str:
    return format_html('<span class="tag {}">{}</span>', wording.tone, wording.tag)


@register.simple_tag
def letter_tag(letter: Message) -> str:
    return state_tag("answered", "Acted on") if letter.acted_at else state_tag(letter.state)


@register.filter
def on_this_home(command: str) -> str:
    """In a new terminal it would otherwise connect to another home, which no site shows."""
    home = settings.STALEWORK_HOME
    is_usual = home == platformdirs.user_data_path("stalework").resolve()
    prefix = "" if is_usual or not is_on_this_machine() else f"STALEWORK_HOME={quote(str(home))} "
    return prefix + runnable(command)


@register.filter
def program_label(name: str) -> str:
    return LABELS.get(name, name)


@register.filter
def folder_name(folder: str) -> str:
    return PurePosixPath(folder).name or folder


@register.filter
def exactly(text: str) -> str:
    """Text that is to be approved, with every character that could hide or reorder it named."""
    return mark_safe("".join(map(_visible, text)))


def _visible(character: str) -> str:
    if character == "\n":
        # Or the start of another command would look like a line that was wrapped to fit.
        return '<span class="dim" aria-hidden="true">↵</span>\n'
    if character.isprintable() and character not in BLANK_LETTERS:
        return escape(character)
    return format_html("<mark>U+{}</mark>", f"{ord(character):04X}")
