"""Keeps the runs' claims in step with the tracker, and each bead's holder with the claims."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import Q

from stalework.models import Bead, Claim, Project, Run
from stalework.rules.claims import Standing, Tracked, judge_asked, judge_held
from stalework.rules.verdict import latest
from stalework.services import history
from stalework.services.batches import assign, save_rows
from stalework.services.refusals import lock_project
from stalework.services.runs.idleness import settle_idle
from stalework.services.schedule import request_patrol

LOOK_AGAIN_AFTER = (timedelta(0), timedelta(seconds=10), timedelta(seconds=61))
"""When the tracker is read for a claim that it does not show yet. Then the patrols take over."""


def follow_claims(
    project: Project, *, now: datetime, of: Sequence[Run] | None = None
) -> list[Bead]:
    """Returns the beads that changed hands, which are left due.

    With `of`, only the beads that those runs claim or hold are looked at.
    """
    standing = Claim.objects.standing().filter(run__project=project)
    held = Bead.objects.held_by_runs(project) if of is None else Bead.objects.filter(run__in=of)
    if of is not None:
        theirs = Claim.objects.standing().filter(run__in=of).values_list("bead_key", flat=True)
        if not (keys := {*theirs, *held.values_list("key", flat=True)}):
            return []
        standing = standing.filter(bead_key__in=keys)
    elif not (standing.exists() or held.exists()):
        return []
    with transaction.atomic():
        lock_project(project.pk)
        claims = list(standing.select_related("run__agent", "run__machine").order_by("at", "pk"))
        by_key = defaultdict(list)
        for claim in claims:
            by_key[claim.bead_key].append(claim)
        if of is None:
            keys = {*by_key, *held.values_list("key", flat=True)}
        named = project.beads.filter(key__in=keys).select_related("source")
        beads = {bead.key: bead for bead in named}
        moved = []
        for key in keys:
            bead = beads.get(key)
            holding = _settle(by_key[key], _tracked(project, bead, now), now)
            if bead and _hold(bead, holding, now):
                moved.append(bead)
        settle_idle([*{claim.run for claim in claims}])
        _read_soon(project, claims, now)
    return moved


def _tracked(project: Project, bead: Bead | None, now: datetime) -> Tracked:
    if not bead:
        return Tracked(read_at=now)
    return Tracked(
        read_at=(bead.source.read_at or bead.updated_at) if bead.source else now,
        is_in_progress=bead.state().is_in_progress(project.policy.patrol),
        assignee=bead.assignee,
        updated_at=bead.updated_at,
        started_at=bead.started_at,
        reassigned_at=bead.reassigned_at,
    )


def _settle(claims: Sequence[Claim], bead: Tracked, now: datetime) -> Claim | None:
    """The latest claim that the tracker bears out holds the bead.

    An earlier one stands while its run lives, since that may still be at work on the bead.
    """
    holding: Claim | None = None
    for claim in claims:
        name = claim.run.agent.name
        if claim.confirmed_at:
            standing = judge_held(bead, at=claim.at, name=name, assignee=claim.assignee)
        else:
            is_there = holding and not holding.run.has_ended and holding.run.is_known(now)
            rival_at = holding.at if holding and is_there else None
            standing = judge_asked(bead, at=claim.at, name=name, rival_at=rival_at)
        if standing is Standing.OVER:
            _keep(claim, ended_at=now)
        elif standing is Standing.HELD:
            _keep(claim, confirmed_at=claim.confirmed_at or now, assignee=bead.assignee)
            if holding and holding.run.has_ended:
                _keep(holding, ended_at=now)
            holding = claim
    return holding


def _keep(claim: Claim, **values: object) -> None:
    if assign(claim, **values):
        claim.save(update_fields=list(values))
        history.touch(claim.run.project_id)


def _hold(bead: Bead, claim: Claim | None, now: datetime) -> bool:
    """Says whether it changed hands."""
    has_moved = assign(bead, run_id=claim.run_id if claim else None)
    worked_at = latest(bead.run_worked_at, claim.at, _activity(claim.run)) if claim else None
    if worked_at and assign(bead, run_worked_at=min(worked_at, now)):
        save_rows([bead], ("run_worked_at",))
    if has_moved:
        assign(bead, due_at=now, pinged_at=None if claim else bead.pinged_at)
        save_rows([bead], ("run", "due_at", "pinged_at"))
        if claim:
            # It may have died before the tracker was read, and then has a deadline from now on.
            Run.objects.filter(pk=claim.run_id).update(due_at=now)
            history.record(bead, "claimed", f"By {claim.run.label}", by=claim.run.agent, now=now)
    return has_moved


def note_work(runs: Sequence[Run]) -> None:
    """All that following the claims would do for runs that have only worked on."""
    adapt, table = connection.ops.adapt_datetimefield_value, Bead._meta.db_table
    moments = ((run.pk, adapt(_activity(run))) for run in runs)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"""UPDATE {table} SET run_worked_at = %s
                WHERE run_id = %s AND (run_worked_at IS NULL OR run_worked_at < %s)""",
            [(at, run, at) for run, at in moments],
        )


def _activity(run: Run) -> datetime | None:
    """Taking up a turn or ending one counts too, or a long wait would count against its end."""
    return latest(run.worked_at, run.state_since if run.is_free else None)


def _read_soon(project: Project, claims: Sequence[Claim], now: datetime) -> None:
    moments = (
        claim.at + wait
        for claim in claims
        for wait in LOOK_AGAIN_AFTER
        if not (claim.confirmed_at or claim.ended_at) and claim.at + wait > now
    )
    if project.path and (moment := min(moments, default=None)):
        request_patrol(project.pk, now=moment)


def ask_tracker(project: Project, runs: Sequence[Run], *, now: datetime) -> None:
    """Have the project read, if a `bd` command of these runs is newer than its last reading."""
    if not project.path or not (read_at := project.patrolled_at):
        return
    asked = Q(confirmed_at=None, ended_at=None, at__gte=read_at)
    let_go = Q(ended_at__gt=read_at, bead_key__in=Bead.objects.in_progress(project).values("key"))
    if Claim.objects.filter(asked | let_go, run__in=runs).exists():
        request_patrol(project.pk, now=now)


def give_to_run(bead: Bead, run: Run | None, now: datetime) -> None:
    """After a reassignment, which ends every earlier claim."""
    claims = Claim.objects.standing().filter(run__project=bead.project_id, bead_key=bead.key)
    before = [claim.run for claim in claims.select_related("run")]
    claims.update(ended_at=now)
    bead.run = run if run and bead.is_in_progress else None
    if bead.run:
        bead.run.claims.create(bead_key=bead.key, at=now, confirmed_at=now, assignee=bead.assignee)
        bead.pinged_at = None
    save_rows([bead], ("run", "pinged_at"))
    settle_idle([*before, run] if run else before)
