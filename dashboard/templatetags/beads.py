"""Parts of the pages about beads. Load them with `{% load beads %}`."""

import re
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from dashboard.templatetags.stalework import age, ago, duration, state_tag, words
from stalework.models import Bead
from stalework.rules.liveness import Presence
from stalework.rules.verdict import Level

register = template.Library()

CAUSES = {
    "held": ("red", "Needs a person"),
    "refused": ("red", "Change refused"),
    "clock": ("amber", "Clock is wrong"),
    Presence.DEAD: ("red", "Agent gone"),
    Presence.SILENT: ("red", "Agent silent"),
    Presence.WAITING: ("amber", "Waiting on you"),
    Presence.PAUSED: ("amber", "Stale, paused"),
    Presence.ALIVE: ("amber", "Stale, agent alive"),
}


@register.filter
def is_in_progress(bead: Bead) -> bool:
    return bead.is_work and not bead.gone_at and bead.status in bead.project.policy.patrol.active


@register.simple_tag
def bead_tag(bead: Bead) -> str:
    """Why it needs attention, or else its status."""
    if bead.level == Level.OK:
        return state_tag("in_progress" if is_in_progress(bead) else "", words(bead.status))
    tone, label = CAUSES.get(bead.cause, ("red", "Stale"))
    return format_html('<span class="tag {}">{}</span>', tone, label)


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
