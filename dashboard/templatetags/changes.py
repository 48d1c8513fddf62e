"""Changes as text to copy, and those that were refused. Load them with `{% load changes %}`."""

from collections.abc import Sequence

from django import template
from django.utils import timezone

from stalework.models import Change, Project
from stalework.queries.changes import recent_refusals
from stalework.repository.preview import Passage, preview

register = template.Library()


@register.filter
def passages(change: Change) -> list[Passage]:
    return preview(change.edit)


@register.inclusion_tag("changes/refusals.html")
def refusals_notice(projects: Sequence[Project]) -> dict[str, int]:
    return {"count": recent_refusals(projects, now=timezone.now())}
