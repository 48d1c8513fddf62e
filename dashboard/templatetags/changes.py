"""What a change is, in words and as text to copy. Load them with `{% load changes %}`."""

from collections.abc import Sequence

from django import template
from django.utils import timezone

from stalework.models import Change, Project
from stalework.queries.gaps import recent_refusals
from stalework.repository.preview import Passage, preview

register = template.Library()

TITLES = {
    "answer": "New answer",
    "accept": "Known gap marker",
    "resolve": "Resolution",
    "reopen": "Reopening",
    "refine": "Refined question",
    "stop": "Termination of the loop",
    "resume": "Resumption of the loop",
    "flag": "Lists of stale and warning gaps",
    "advice": "Advice for the progress file",
}


@register.filter
def change_title(change: Change) -> str:
    if change.action == "reassign":
        assignee = change.payload["assignee"]
        return f"Reassignment to {assignee}" if assignee else "Release"
    return TITLES[change.action]


@register.filter
def passages(change: Change) -> list[Passage]:
    return preview(change.edit)


@register.inclusion_tag("gaps/refusals.html")
def refusals_notice(projects: Sequence[Project]) -> dict[str, int]:
    return {"count": recent_refusals(projects, now=timezone.now())}
