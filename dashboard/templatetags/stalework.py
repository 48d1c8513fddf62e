"""Small parts that many pages share. Load them with `{% load stalework %}`."""

import re
import shlex
import shutil
import sysconfig
from collections.abc import Iterable
from datetime import datetime, timedelta
from html import escape
from math import isfinite
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.conf import settings
from django.forms import BoundField, Select
from django.forms.utils import flatatt
from django.template import RequestContext
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from dashboard.excerpts import excerpt
from stalework.models import Event
from stalework.rules.verdict import Severity

register = template.Library()
register.filter(excerpt)

HISTORY_SHOWN = 30
CLOCKS_DIFFER_BY = timedelta(seconds=5)
"""What an agent or a worker has just done can be dated this far ahead of the site."""
UNITS = (("d", 86_400), ("h", 3_600), ("m", 60))
TONES = {
    "red": "stale critical failed refused dead unreadable empty truncated escalated terminated",
    "amber": "warning high important open pending waiting silent unparsed deferred late paused",
    "green": "ok resolved applied sent answered alive current achieved success delivered",
    "blue": "acknowledged running queued clarifying resolving known_gap in_progress working "
    "under_way",
}
TONE_OF = {word: tone for tone, words in TONES.items() for word in words.split()}


@register.filter
def duration(length: timedelta | None) -> str:
    """The largest unit and the next: `40s`, `1h 12m`, `9d`. script/times.js writes the same."""
    if not isinstance(length, timedelta):
        return ""
    if length.days >= 7:
        return f"{length.days}d"
    seconds = max(0, int(length.total_seconds()))
    for place, (unit, size) in enumerate(UNITS):
        if seconds >= size:
            rest = [(seconds % size // less, name) for name, less in UNITS[place + 1 : place + 2]]
            return " ".join(f"{n}{name}" for n, name in [(seconds // size, unit), *rest] if n)
    return f"{seconds}s"


def _time(moment: datetime, text: str, style: str) -> str:
    """`text` and `style` are this module's own, and need no escaping."""
    stamp = moment.isoformat(timespec="seconds")
    exact = timezone.localtime(moment).strftime("%Y-%m-%d %H:%M:%S %Z")
    return SafeString(f'<time datetime="{stamp}" title="{exact}" data-{style}>{text}</time>')


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return "never"
    passed = timezone.now() - moment
    if -passed > CLOCKS_DIFFER_BY:
        return _time(moment, f"in {duration(-passed)}", "ahead")
    return _time(moment, f"{duration(passed)} ago", "ago")


@register.filter
def age(moment: datetime | None) -> str:
    return _time(moment, duration(timezone.now() - moment), "age") if moment else ""


@register.simple_tag
def state_tag(state: str, label: str = "") -> str:
    text = label or words(str(state))
    return SafeString(f'<span class="tag {TONE_OF.get(state, "grey")}">{escape(str(text))}</span>')


@register.simple_tag
def severity_tag(severity: int) -> str:
    return state_tag(Severity(severity).name.lower())


@register.simple_tag
def sparkline(values: Iterable[object], label: str) -> str:
    """The trend of whichever values are numbers. It takes two to make one."""
    numbers = [
        float(value)
        for value in values
        if isinstance(value, int | float) and abs(value) < 1e300 and isfinite(value)
    ][-30:]
    if len(numbers) < 2:
        return ""
    low, span = min(numbers), max(numbers) - min(numbers)
    points = " ".join(
        f"{2 + 80 * place / (len(numbers) - 1):.0f},"
        f"{30 - 28 * ((number - low) / span if span else 0.2):.0f}"
        for place, number in enumerate(numbers)
    )
    return format_html(
        '<svg class="sparkline" viewBox="0 0 84 32" role="img" aria-label="{}">'
        '<polyline points="{}"/></svg>',
        label,
        points,
    )


@register.simple_tag(takes_context=True)
def sort_header(context: RequestContext, key: str, label: str) -> str:
    direction = {key: "ascending", f"-{key}": "descending"}.get(context.get("sort") or "", "none")
    query = context.request.GET.copy()
    query.pop("page", None)
    query["sort"] = f"-{key}" if direction == "ascending" else key
    return format_html(
        '<th aria-sort="{}"><a href="?{}">{}</a></th>', direction, query.urlencode(), label
    )


@register.filter
def control(field: BoundField) -> str:
    """A filter's widget. Django renders two templates for each option of a menu."""
    widget = field.field.widget
    if type(widget) is not Select:
        return str(field)
    chosen = str(field.value() or "")

    def options(choices: Iterable[Any]) -> str:
        return "".join(
            f'<optgroup label="{escape(value)}">{options(label)}</optgroup>'
            if isinstance(label, list | tuple)
            else f'<option value="{escape(str(value))}"{" selected" * (str(value) == chosen)}>'
            f"{escape(str(label))}</option>"
            for value, label in choices
        )

    attributes = field.build_widget_attrs({"name": field.html_name, "id": field.auto_id})
    return mark_safe(
        f"<select{flatatt(attributes | widget.attrs)}>{options(widget.choices)}</select>"
    )


@register.simple_tag
def select_all() -> str:
    return mark_safe(
        '<th class="pick"><label><input type="checkbox" data-select-all>'
        '<span class="visually-hidden">Select all on this page</span></label></th>'
    )


@register.inclusion_tag("parts/copy.html")
def copy_block(text: str) -> dict[str, str]:
    return {"text": text}


def is_on_this_machine() -> bool:
    return urlsplit(settings.STALEWORK_BASE_URL).hostname in ("localhost", "127.0.0.1", "::1")


@register.filter
def runnable(command: str) -> str:
    """After `make run` the command is not on PATH, so a site on this machine says where it is."""
    installed = Path(sysconfig.get_path("scripts"), "stalework")
    if is_on_this_machine() and not shutil.which("stalework") and installed.exists():
        return re.sub(r"(?m)^stalework\b", lambda _: shlex.quote(str(installed)), command)
    return command


@register.inclusion_tag("parts/history.html")
def history(item: Any) -> dict[str, Any]:
    latest = Event.objects.filter(**{item.kind: item}).order_by("-at", "-pk")
    events = list(latest[: HISTORY_SHOWN + 1])
    return {"events": events[:HISTORY_SHOWN], "has_more": len(events) > HISTORY_SHOWN}


@register.filter(is_safe=True)
def truncatechars(text: object, length: int) -> str:
    """Django's own walks every character, which is a tenth of the time that a long list takes."""
    whole = text if isinstance(text, str) else str(text)
    return whole if len(whole) <= length else f"{whole[: length - 1]}…"


@register.filter
def words(name: str) -> str:
    """A stored name as a person would write it."""
    return name.replace("_", " ").capitalize()


@register.filter
def sentence(reason: str) -> str:
    """With a full stop, unless it ends in a quoted sentence's own mark."""
    return reason if reason.endswith((".", "?", "!", "…")) or not reason else f"{reason}."


@register.simple_block_tag
def compact(content: str) -> str:
    """Without the template's indentation, which would be a third of a long list."""
    return mark_safe("\n".join(filter(None, map(str.strip, content.split("\n")))))
