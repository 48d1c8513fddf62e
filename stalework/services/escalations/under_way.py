"""Decisions that have not moved the work yet. `models/carriers.py` says when each one ends."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

from django.db import transaction

from stalework.models import (
    Agent,
    Bead,
    Change,
    Command,
    Consultation,
    Escalation,
    Gap,
    Goal,
    Message,
    Run,
)
from stalework.models.carriers import CARRIERS, Carrier
from stalework.models.projects import Project
from stalework.rows import read_rows
from stalework.services.batches import AT_ONCE, assign, batch_transaction, batches
from stalework.services.escalations.ledger import NO_CARRIER, Ledger
from stalework.services.projects.counts import recount
from stalework.services.refusals import lock_project
from stalework.services.schedule import request_patrol

Decided = TypeVar("Decided", bound=Gap | Goal | Bead | Agent | Run)
Row = Change | Message | Consultation | Command | None


@transaction.atomic
def set_under_way(
    carrier: Carrier, rows: Mapping[Decided, Row], *, by: object, now: datetime
) -> None:
    """A person decided about these items, each of which names its carrier's row if it has one.

    The decision takes the place of an acknowledgement, a snooze or an earlier decision.
    """
    ledger = Ledger(now, by)
    alike: dict[tuple[int, str], dict[int, Decided]] = defaultdict(dict)
    for item in rows:
        alike[item.project_id, item.kind][item.pk] = item
    for (project_id, kind), items in sorted(alike.items()):
        lock_project(project_id)
        unresolved = Escalation.objects.unresolved().about(*items.values())
        project = Project.objects.get(pk=project_id)
        for each in read_rows(unresolved):
            each.project = project
            assign(each, **NO_CARRIER)
            if row := rows[items[getattr(each, f"{kind}_id")]]:
                setattr(each, str(row._meta.model_name), row)
            assign(each, carried_by=str(by), carried_at=now, decided_at=each.decided_at or now)
            _carry(ledger, each, carrier, each.project)
    ledger.save()
    for project in {each.project for each in ledger.changed.values()}:
        recount(project, now=now)


def follow_carriers(project: Project, *, now: datetime) -> int:
    """Bring back, with the reason and an alert, those whose carrier has ended or is overdue."""
    due = project.escalations.past_carrier(now)
    keys = list(due.values_list("pk", flat=True))
    for batch in batches(keys, AT_ONCE):
        with batch_transaction(project.pk):
            ledger = Ledger(now)
            for each in due.filter(pk__in=batch).with_carrier():
                _follow(ledger, each, each.ending, project)  # type: ignore[attr-defined]
            ledger.save()
    return len(keys)


def bring_back(project: Project, *, now: datetime) -> None:
    """`follow_carriers` ahead of the patrol, so that the person who acted sees the result."""
    if follow_carriers(project, now=now):
        recount(project, now=now)
        request_patrol(project.pk, now=now)


def _follow(ledger: Ledger, escalation: Escalation, key: str, project: Project) -> None:
    carrier = CARRIERS[escalation.carrier]
    if not key:
        # It keeps its carrier, so that people hear of a late answer or refusal too.
        ledger.bring_back(escalation, carrier.overdue.format(e=escalation), carried_until=None)
    elif not (ending := carrier.endings[key]).successor:
        ledger.bring_back(escalation, ending.says.format(e=escalation), **NO_CARRIER)
    elif escalation.state == Escalation.State.OPEN:
        _carry(ledger, escalation, CARRIERS[ending.successor], project)
    else:
        assign(escalation, **NO_CARRIER)
        ledger.changed[escalation.pk] = escalation


def _carry(ledger: Ledger, escalation: Escalation, carrier: Carrier, project: Project) -> None:
    policy, goal = project.policy, escalation.goal
    ledger.move(
        escalation,
        "under way",
        carrier.what.format(e=escalation),
        state=Escalation.State.OPEN,
        due_at=None,
        timed_from=None,
        came_back="",
        carrier=carrier.code,
        carried_until=ledger.now + carrier.allowance(policy.alerts),
        carried_to_iteration=goal.iteration + policy.goals.consultation_wait if goal else None,
    )
