"""Decisions that have not reached their files."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from stalework.models import Change, Project
from stalework.queries.prepared import Ids, ids, prepared, totals

REFUSAL_SHOWN_FOR = timedelta(days=7)


def undelivered_decisions() -> QuerySet[Change]:
    """People's decisions that their files do not show, save those that a later one replaced.

    A refused reassignment is left out: its bead returns to the inbox.
    """
    decisions = Change.objects.decisions().exclude(gap=None, spec=None, goal=None)
    later = decisions.filter(
        Q(gap=OuterRef("gap")) | Q(spec=OuterRef("spec")) | Q(goal=OuterRef("goal")),
        pk__gt=OuterRef("pk"),
    )
    return decisions.undelivered().filter(Q(state=Change.State.PENDING) | ~Exists(later))


def recent_refusals(projects: Sequence[Project], *, now: datetime) -> int:
    return sum(each["size"] for each in _refusals(ids(projects), now - REFUSAL_SHOWN_FOR))


@prepared
def _refusals(projects: Ids, since: datetime) -> QuerySet[Change, dict[str, int]]:
    refused = undelivered_decisions().filter(project__in=projects, state=Change.State.REFUSED)
    return totals(refused.filter(settled_at__gt=since), size=Count("pk"))
