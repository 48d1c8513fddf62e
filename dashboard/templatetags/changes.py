"""Changes as text to copy, and those that were refused. Load them with `{% load changes %}`."""

from collections import defaultdict
from collections.abc import Sequence

from django import template
from django.db.models import prefetch_related_objects
from django.urls import reverse
from django.utils import timezone

from stalework.models import Change, Project
from stalework.models.changes import FAILING
from stalework.queries.changes import recent_refusals
from stalework.repository.preview import Passage, preview
from stalework.services.beads.decisions import Result
from stalework.services.proposals import Acceptance

register = template.Library()
FAILURES_SHOWN = 20


@register.filter
def passages(change: Change) -> list[Passage]:
    return preview(change.edit)


@register.inclusion_tag("changes/commands.html")
def commands_for(results: Sequence[Result | Acceptance]) -> dict[str, object]:
    """For each project that is not written to, all the commands that its beads wait for."""
    changes = [each.change for each in results if each.change and each.change.bead_id]
    prefetch_related_objects(changes, "project")
    scripts: dict[Project, list[str]] = defaultdict(list)
    for change in changes:
        if change.state == Change.State.PENDING and not change.project.write_back:
            scripts[change.project] += [passage.text for passage in passages(change)]
    return {"scripts": [(project, "\n".join(lines)) for project, lines in scripts.items()]}


@register.inclusion_tag("changes/refusals.html")
def refusals_notice(projects: Sequence[Project]) -> dict[str, int]:
    return {"count": recent_refusals(projects, now=timezone.now())}


@register.inclusion_tag("changes/failing.html")
def failing_changes(project: Project) -> dict[str, list[Change]]:
    if not project.counts.get(FAILING):
        return {}
    failing = project.changes.failing().select_related("gap", "goal", "bead", "spec")
    return {"changes": list(failing.order_by("pk")[:FAILURES_SHOWN])}


@register.simple_tag
def following(results: Sequence[Result]) -> dict[str, object]:
    """Splits results into those that are final and the changes that can be followed."""
    changes = [each.change for each in results if each.change]
    if not any(each.state == Change.State.PENDING for each in changes):
        return {"final": results}
    prefetch_related_objects(changes, "project")
    keys, final = [each.pk for each in changes], [each for each in results if not each.change]
    extent = {"last": max(keys), "refused": len(final)}
    url = reverse("change-results", args=[min(keys)], query=extent)
    return {"final": final, "changes": changes, "url": url}
