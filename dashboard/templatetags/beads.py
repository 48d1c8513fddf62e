"""Parts of the pages about beads. Load them with `{% load beads %}`."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from dashboard.templatetags.runs import tag_of
from dashboard.templatetags.stalework import age, ago, duration, state_tag, words
from dashboard.views.runs.shown import ShownRun
from stalework.bead_actions import actions_for
from stalework.models import Bead, Message, Run
from stalework.rules.causes import Cause
from stalework.rules.verdict import Level
from stalework.rules.wording import Wording, of_cause

register = template.Library()


@register.filter
def cause_wording(cause: str, run: Run | None = None) -> Wording:
    return of_cause(cause, run.state, run.waits_for) if run else of_cause(cause)


@register.filter
def decisions(bead: Bead) -> list[tuple[str, str]]:
    return [*actions_for([bead]).items()]


@register.simple_tag
def bead_tag(bead: Bead, answer: Message | None = None) -> str:
    """Why it needs attention, or else its status."""
    if (run := bead.run) and bead.level == Level.OK:
        return tag_of(ShownRun(run, [bead], timezone.now()).wording)
    if bead.level == Level.OK and bead.cause != Cause.IGNORED:
        return state_tag("in_progress" if bead.is_in_progress else "", words(bead.status))
    if answer and bead.cause == Cause.WAITING:
        return state_tag("", "Replied")
    return tag_of(cause_wording(bead.cause, run))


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
