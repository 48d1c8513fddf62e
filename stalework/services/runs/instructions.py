"""The answer to a watcher's report: what its runs should be told."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from stalework.connect import wire
from stalework.models import Bead, Command, Machine, Message, Run, Source
from stalework.queries.prepared import Ids, prepared
from stalework.queries.runs.holding import holding_claims
from stalework.services.runs import commands, mail


def instruct(
    machine: Machine, sessions: dict[int, str], *, is_behind: bool, now: datetime
) -> wire.Instructions:
    """`sessions` are those of its runs that have not ended, by each run's primary key."""
    project = machine.project
    [(has_mail, has_commands, has_sources, has_beads)] = _outlook([machine.pk])
    told = wire.Instructions(
        taken=machine.last_number,
        beads={session: [] for session in sessions.values()},
        nudge=project.policy.agents.nudge,
        # Not if the server reads it, or if a push would take over beads that the API feeds.
        sync=not project.path and bool(has_sources or not has_beads),
    )
    for run, bead in _held([machine.pk]):
        if run in sessions:
            told.beads[sessions[run]].append(bead)
    if has_mail:
        reachable = machine.runs.live() | commands.resuming(machine, now=now)
        told.mail = mail.offer(machine, list(reachable.select_related("agent")), now=now)
    # A command answers to how things stood when it was given, which a backlog may undo.
    if has_commands and not is_behind:
        told.commands = commands.offer(machine, now=now)
    return told


@prepared
def _outlook(machine: Ids) -> QuerySet[Machine, Any]:
    live, queued = Run.objects.live().filter(machine__in=machine), Message.objects.queued()
    given = Command.objects.filter(machine__in=machine)
    return Machine.objects.filter(pk__in=machine).values_list(
        Exists(queued.filter(run__in=live))
        | Exists(queued.filter(run=None, agent__in=live.values("agent")))
        | Exists(queued.filter(run__in=given.filter(action=Command.Action.RESUME).values("run"))),
        Exists(given.queued()),
        Exists(Source.objects.filter(project=OuterRef("project"))),
        Exists(Bead.objects.present().filter(project=OuterRef("project"))),
    )


@prepared
def _held(machine: Ids) -> QuerySet[Any, Any]:
    return holding_claims(Run.objects.live().filter(machine__in=machine), just_claimed=True)
