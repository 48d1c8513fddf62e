"""What follows from the state of runs: for their beads, and for people."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from stalework.alerts.outbox import compose
from stalework.models import Bead, Project, Run
from stalework.models.escalations import PROJECT
from stalework.rules.run_states import State
from stalework.rules.run_verdicts import judge_run
from stalework.rules.verdict import Level, Severity, earliest
from stalework.services.batches import save_rows
from stalework.services.beads.handover import withdraw_unfounded
from stalework.services.beads.verdicts import review_beads
from stalework.services.escalations.incidents import follow_incidents
from stalework.services.escalations.ledger import Finding, Ledger, reconcile
from stalework.services.projects.counts import recount
from stalework.services.refusals import lock_project
from stalework.services.runs.claims import ask_tracker, follow_claims
from stalework.services.runs.idleness import settle_idle
from stalework.services.runs.loops import climb
from stalework.services.runs.staffing import review_staffing


def review_runs(project: Project, runs: Sequence[Run], *, now: datetime) -> None:
    """After an exchange changed these runs, or their machine came back. The project is locked.

    It is not called during a backlog, and is then called for all that the backlog touched.
    """
    if not runs:
        return
    settle_idle(runs)
    moved = follow_claims(project, now=now, of=runs)
    ask_tracker(project, runs, now=now)
    ledger, beads = _judge(project, project.runs.filter(pk__in=[run.pk for run in runs]), now)
    ledgers = [ledger, review_staffing(project, now)]
    withdraw_unfounded(project, now=now)
    if keys := [bead.pk for bead in (*moved, *beads)]:
        review_beads(list(Bead.objects.filter(pk__in=keys)), now=now)
    is_regrouped = (ledger.opened or any(run.has_ended for run in runs)) and (
        follow_incidents(project, now)
    )
    if is_regrouped or any(each.opened or each.changed for each in ledgers):
        recount(project, now=now)
    in_grace = project.grace_until and now <= project.grace_until
    if any(each.alerts for each in ledgers) and not in_grace:
        compose(project, now=now)


def projects_with_runs_due(now: datetime) -> list[int]:
    return list(Run.objects.filter(due_at__lt=now).values_list("project", flat=True).distinct())


@transaction.atomic
def review_due_runs(project: Project, *, now: datetime) -> None:
    """A deadline has passed. No source is read for it."""
    lock_project(project.pk)
    review_runs(project, list(project.runs.filter(due_at__lt=now)), now=now)


@transaction.atomic
def sweep_runs(project: Project, now: datetime) -> bool:
    """The patrol's turn, ahead of the beads'. A machine may have fallen out of touch."""
    lock_project(project.pk)
    moved = follow_claims(project, now=now)
    unresolved = project.escalations.unresolved()
    escalated = Q(pk__in=unresolved.filter(kind=Run.kind, run__isnull=False).values("run"))
    held_up = Q(state__in=(State.WAITING, State.LOOPING, State.PAUSED))
    # A patrol that waited for its tracker must not undo what was found meanwhile.
    newer = unresolved.filter(kind=Run.kind, run__isnull=False, opened_at__gt=now).values("run")
    runs = project.runs.filter(escalated | held_up | Q(due_at__lt=now)).exclude(pk__in=newer)
    ledger, beads = _judge(project, runs, now)
    Bead.objects.filter(pk__in=[bead.pk for bead in beads]).update(due_at=now)
    Bead.objects.held_by_runs(project).stale().update(due_at=now)
    forgotten = Ledger(now)
    for each in unresolved.filter(kind=Run.kind, run=None):
        forgotten.resolve(each, "Its run was deleted")
    forgotten.save()
    ledgers = [ledger, forgotten]
    if project.policy.agents.expected or unresolved.filter(kind=PROJECT).exists():
        ledgers.append(review_staffing(project, now))
    return bool(moved) or any(each.opened or each.changed for each in ledgers)


def _judge(project: Project, which: QuerySet[Run], now: datetime) -> tuple[Ledger, list[Bead]]:
    """Also those of their beads whose verdict may have changed."""
    if not (runs := list(which.select_related("agent", "machine"))):
        return Ledger(now), []
    held = defaultdict(list)
    for bead in Bead.objects.filter(run__in=runs).order_by("priority", "pk"):
        held[bead.run_id].append(bead)
    findings = [_find(project, run, held[run.pk], now) for run in runs]
    save_rows(runs, ("due_at",))
    ledger = reconcile(findings, now=now, resolution="The run has gone on, or ended")
    # Most reports only say that a run is still at work, which changes no verdict but a stale one.
    return ledger, [
        bead
        for run in runs
        for bead in held[run.pk]
        if run.state != State.WORKING or run.loop_since or bead.level != Level.OK or not bead.due_at
    ]


def _find(project: Project, run: Run, beads: Sequence[Bead], now: datetime) -> Finding:
    run.project, policy = project, project.policy
    state = run.run_state(is_known=run.is_known(now))
    verdict = judge_run(state, policy, now, holds=bool(beads), gave_up=climb(run, now))
    missed_at = run.state_since + policy.agents.waiting_threshold
    is_missed = beads and run.has_ended and now <= missed_at
    run.due_at = earliest(verdict.changes_at, missed_at if is_missed else None)
    return Finding(
        run,
        verdict,
        min([Severity.HIGH, *(bead.severity for bead in beads)]),
        holds_up=sum(bead.holds_up for bead in beads),
        title=f"{run.title} on {beads[0].key}: {beads[0].title}" if beads else "",
    )
