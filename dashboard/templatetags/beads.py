"""Parts of the pages about beads. Load them with `{% load beads %}`."""

import re
from dataclasses import dataclass
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from dashboard.templatetags.stalework import age, ago, duration, state_tag, words
from stalework.models import Bead
from stalework.rules.verdict import Level

register = template.Library()


@dataclass(frozen=True)
class Wording:
    tone: str
    tag: str
    button: str


CAUSES = {
    "held": Wording("red", "Agent gone", "Reassign"),
    "refused": Wording("red", "Change refused", "Inspect"),
    "clock": Wording("amber", "Clock is wrong", "Inspect"),
    "dead": Wording("red", "Agent gone", "Reassign"),
    "silent": Wording("red", "Agent silent", "Reassign"),
    "waiting": Wording("amber", "Waiting on you", "Reply"),
    "alive": Wording("amber", "Alive, but idle", "Inspect"),
    "paused": Wording("amber", "Agent paused", "Inspect"),
    "person": Wording("amber", "Held by a person", "Inspect"),
    "nobody": Wording("amber", "Unassigned", "Assign"),
    "unknown": Wording("amber", "No word from agent", "Reassign"),
}


@register.filter
def cause_wording(cause: str) -> Wording:
    """How every page names a stalled bead or agent, and the likeliest thing to do about it."""
    return CAUSES.get(cause, Wording("amber", "Stale", "Inspect"))


@register.filter
def is_in_progress(bead: Bead) -> bool:
    return bead.is_work and not bead.gone_at and bead.status in bead.project.policy.patrol.active


@register.simple_tag
def bead_tag(bead: Bead) -> str:
    """Why it needs attention, or else its status."""
    if bead.level == Level.OK:
        return state_tag("in_progress" if is_in_progress(bead) else "", words(bead.status))
    wording = cause_wording(bead.cause)
    return format_html('<span class="tag {}">{}</span>', wording.tone, wording.tag)


@register.simple_tag
def idle_time(bead: Bead) -> str:
    """Nothing is known of a pushed source after its last sync, so its clock stops there."""
    if not is_in_progress(bead):
        return format_html("<small>updated {}</small>", ago(bead.updated_at))
    since, source = bead.state().last_activity, bead.source
    if source and source.period and source.read_at:
        return format_html("{} <small>as of last sync</small>", duration(source.read_at - since))
    return age(since)


@register.filter
def beyond_idleness(reason: str) -> str:
    """For a table that has the idle time in a column of its own."""
    return re.sub(r"^No activity for more than \w+\. ", "", reason)


@register.filter
def due(moment: datetime) -> str:
    """A deadline that has passed is met by the next patrol."""
    return ago(moment) if moment > timezone.now() else "at the next patrol"
