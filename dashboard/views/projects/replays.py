"""The replay on a project's settings page. A worker or a command has worked it out."""

import shlex
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from dashboard.views.access import fetch_project, user_of
from dashboard.views.insights.charts import Chart, Datum, Shape, columns
from dashboard.views.posting import reporting
from stalework.models import Project, Role
from stalework.queries.projects.replays import find_obstacle, kept_replay
from stalework.rules.durations import format_duration
from stalework.rules.replay import Replay
from stalework.services.projects.replays import apply_suggestion, request_replay
from stalework.services.sources.sync import is_read_here


@require_POST
def again(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug, Role.ADMIN)
    with reporting(request, "The replay starts in a moment."):
        request_replay(project, now=timezone.now())
    return redirect("project-settings", slug)


@require_POST
def apply(request: HttpRequest, slug: str) -> HttpResponse:
    project, seen = fetch_project(request, slug, Role.ADMIN), request.POST.get("threshold", "")
    with reporting(request, f"An idle bead now escalates after {seen}."):
        apply_suggestion(project, seen=seen, by=user_of(request), now=timezone.now())
    return redirect("project-settings", slug)


def replay_card(project: Project) -> dict[str, Any] | None:
    """None for a project that has no beads to replay."""
    kept = kept_replay(project)
    if not (kept or project.sources.of_beads().exists()):
        return None
    found = kept.done.replay if kept and kept.done else None
    return {
        "kept": kept,
        "found": found,
        "chart": _chart(found) if found and found.thresholds[0].escalations else None,
        "in_use": format_duration(project.policy.patrol.escalate_after, exact=True),
        "obstacle": find_obstacle(project, found.suggested) if found and found.suggested else "",
        "is_read_here": is_read_here(project),
        "command": f"stalework replay --send {shlex.quote(project.slug)}",
    }


def _chart(found: Replay) -> Chart:
    """Each column is a threshold's escalations: the long at its foot, the needless at its top."""
    rows = found.thresholds
    listed = "; ".join(
        f"{row.threshold}: {row.escalations}, of which {row.needless} needless" for row in rows
    )
    layers = [
        [
            Datum(f"At {r.threshold}, in all", r.escalations, "amber" if r.needless else "blue")
            for r in rows
        ],
        [
            Datum(f"At {r.threshold}, not needless", r.escalations - r.needless, "blue")
            for r in rows
        ],
        [Datum(f"At {r.threshold}, over a day", r.long, "red") for r in rows],
    ]
    ticks = [Shape(x=100 * (n + 0.5) / len(rows), text=row.threshold) for n, row in enumerate(rows)]
    return columns(f"Escalations by threshold. {listed}", layers[0], over=layers[1:], ticks=ticks)
