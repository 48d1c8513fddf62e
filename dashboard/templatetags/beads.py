"""Parts of the pages about beads. Load them with `{% load beads %}`."""

from dataclasses import dataclass
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from dashboard.templatetags.stalework import age, ago, duration, state_tag, words
from stalework.models import Bead, Message
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level

register = template.Library()


@dataclass(frozen=True)
class Wording:
    tone: str
    tag: str
    button: str
    needs_new_holder: bool = False


CAUSES: dict[str, Wording] = {
    Cause.NEEDS_REASSIGNING: Wording("red", "Agent gone", "Reassign", needs_new_holder=True),
    Cause.CLOCK: Wording("amber", "Clock is wrong", "Inspect"),
    Cause.DEAD: Wording("red", "Agent gone", "Reassign", needs_new_holder=True),
    Cause.SILENT: Wording("red", "Agent silent", "Reassign", needs_new_holder=True),
    Cause.WAITING: Wording("amber", "Waiting on you", "Reply"),
    Cause.PERMISSION: Wording("amber", "Needs permission", "Decide"),
    Cause.LOOPING: Wording("red", "Looping", "Inspect"),
    Cause.STAYS_PAUSED: Wording("amber", "Still paused", "Inspect"),
    Cause.TOO_FEW_AGENTS: Wording("amber", "Too few agents", "Inspect"),
    Cause.ALIVE: Wording("amber", "Alive, but idle", "Inspect"),
    Cause.PAUSED: Wording("amber", "Agent paused", "Inspect"),
    Cause.PERSON: Wording("amber", "Held by a person", "Inspect"),
    Cause.DEFERRAL_LAPSED: Wording("amber", "Deferral over", "Inspect"),
    Cause.NOBODY: Wording("amber", "Unassigned", "Assign", needs_new_holder=True),
    Cause.UNKNOWN: Wording("amber", "No word from agent", "Reassign", needs_new_holder=True),
}


@register.filter
def cause_wording(cause: str) -> Wording:
    """How every page names a stalled bead or agent, and the likeliest thing to do about it."""
    return CAUSES.get(cause, Wording("amber", "Stale", "Inspect"))


@register.simple_tag
def bead_tag(bead: Bead, answer: Message | None = None) -> str:
    """Why it needs attention, or else its status."""
    if bead.level == Level.OK:
        return state_tag("in_progress" if bead.is_in_progress else "", words(bead.status))
    if answer and bead.cause == Cause.WAITING:
        return state_tag("", "Replied")
    wording = cause_wording(bead.cause)
    return format_html('<span class="tag {}">{}</span>', wording.tone, wording.tag)


@register.simple_tag
def idle_time(bead: Bead) -> str:
    """Nothing is known of a pushed source after its last sync, so its clock stops there."""
    if not bead.is_in_progress:
        return format_html("<small>updated {}</small>", ago(bead.updated_at))
    since, source = bead.state().last_activity, bead.source
    if source and source.period and source.read_at:
        return format_html("{} <small>as of last sync</small>", duration(source.read_at - since))
    return age(since)


@register.filter
def due(moment: datetime) -> str:
    """A deadline that has passed is met by the next patrol."""
    return ago(moment) if moment > timezone.now() else "at the next patrol"
