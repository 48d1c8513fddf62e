"""How many escalations needed nobody, by cause."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from stalework.models import WATCHED, Change, Escalation, Project
from stalework.models.escalations import BACKLOG
from stalework.rules.causes import Cause
from stalework.rules.replay import NEEDLESS_WITHIN

QUESTIONS = (Cause.WAITING, Cause.PERMISSION, Cause.BLOCKED_ON_PERSON, Cause.BLOCKED)
"""When one of these ends, somebody has answered it, if not here."""


class Needless(NamedTuple):
    cause: str
    escalations: int
    needless: int


def needless_by_cause(
    projects: Sequence[Project], *, since: datetime, now: datetime
) -> list[Needless]:
    """The most needless first. One that is still in its first hour could turn out either way."""
    known = (
        Escalation.objects.filter(project__in=projects, opened_at__gte=since)
        .filter(Q(resolved_at__isnull=False) | Q(opened_at__lt=now - NEEDLESS_WITHIN))
        .exclude(Q(cause__in=QUESTIONS) | Q(bundle=BACKLOG))
    )
    needless = dict(_needless(known, since).values_list("cause").annotate(Count("pk")))
    totals = known.values_list("cause").annotate(Count("pk"))
    found = [Needless(cause, count, needless.get(cause, 0)) for cause, count in totals]
    return sorted(found, key=lambda each: (-each.needless, -each.escalations, each.cause))


def _needless(escalations: QuerySet[Escalation], since: datetime) -> QuerySet[Escalation]:
    """Nobody decided, the patrol took nothing, it did not vanish, and no other row took over."""
    began, ended = OuterRef("opened_at"), OuterRef("resolved_at")
    taken = Change.objects.filter(bead=OuterRef("bead"), at__gte=began, at__lte=ended)
    successor = Escalation.objects.filter(
        Q(resolved_at=None) | Q(resolved_at__gt=ended), run=OuterRef("run"), opened_at__lte=ended
    )
    found = escalations.filter(
        ~Exists(taken.filter(state=Change.State.APPLIED)),
        ~Exists(successor),
        decided_at=None,
        resolved_at__gte=since,
        resolved_at__lte=F("opened_at") + NEEDLESS_WITHIN,
    )
    for model in WATCHED:
        found = found.exclude(**{f"{model.kind}__gone_at__lte": F("resolved_at")})
    return found
