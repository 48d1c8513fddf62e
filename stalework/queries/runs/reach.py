"""Whom mail is for, and what keeps mail or a command from a run."""

from datetime import datetime

from django.db.models import Q

from stalework.connect.wire import command_to_allow
from stalework.models import Agent, Bead, Command, Machine, Message, Run
from stalework.rules.liveness import Presence, Signs, assess
from stalework.rules.run_states import AT_WORK, State, Wait


def addressee(agent: Agent, bead: Bead | None, now: datetime) -> Run | None:
    """The one run that mail for this name means: the bead's holder, or the only one at work."""
    live = agent.hooked_runs.live()
    holding = live.filter(claims__bead_key=bead.key, claims__ended_at=None) if bead else live.none()
    if holder := holding.order_by("claims__at").last():
        return holder
    runs = _standing_for(agent, now)
    return runs[0] if len(runs) == 1 else None


def taker(agent: Agent, now: datetime) -> Run | None:
    """The run that gets a bead which is given to this name: a free one, if there is one."""
    if assess(agent.holder(), Signs(), agent.project.policy.patrol, now).presence is Presence.ALIVE:
        return None
    able = set(agent.hooked_runs.able_to_take(now))
    return min(
        _standing_for(agent, now),
        key=lambda run: (run not in able, run.attended, run.state != State.READY, -run.pk),
        default=None,
    )


def _standing_for(agent: Agent, now: datetime) -> list[Run]:
    """None for a name that is a person's, or under which something else sends heartbeats."""
    runs = [] if agent.is_person else list(agent.hooked_runs.live().known(now))
    return [] if all(_has_another_voice(agent, run, now) for run in runs) else runs


def _has_another_voice(agent: Agent, run: Run, now: datetime) -> bool:
    """Whether something that is not this run sends heartbeats under its name."""
    if not (agent.heartbeat_at and agent.runs and (other := agent.runs[-1][0])):
        return False
    is_fresh = now <= agent.heartbeat_at + agent.project.policy.patrol.heartbeat_window
    is_there = agent.state == "waiting" or (is_fresh and agent.state != "exited")
    return is_there and not run.sessions.filter(key=other).exists()


def mail_of_others(machine: Machine) -> Q:
    """A condition on messages: for another machine's run, or for a name that one works under."""
    others = Run.objects.filter(project=machine.project_id).exclude(machine=machine)
    return Q(run__in=others) | Q(run=None, agent__in=others.live().values("agent"))


def waits_for_others(machine: Machine, name: str) -> bool:
    """Whether collecting under this name would take such mail."""
    queued = Message.objects.queued().filter(agent__project=machine.project_id, agent__name=name)
    return queued.filter(mail_of_others(machine), run=None).exists()


def obstacle(run: Run) -> str:
    """Why mail cannot reach it as things stand, and what a person can do. Empty if it can."""
    if run.state in AT_WORK:
        return ""
    if run.has_ended:
        why = "The run has ended, and gets this only if it is resumed"
    elif run.waits_for == Wait.PERMISSION:
        why = "The run is at a permission prompt, and gets this only after that is answered"
    elif run.state == State.WAITING and run.tool_since:
        why = "The run asks in a dialog that only its terminal can answer"
    elif not run.can_wake:
        why = "This run cannot be woken, and gets this only when it next works"
    else:
        return ""
    return f"{why}. Open it with: {run.attach}" if run.attach else why


def forbids(machine: Machine, action: str) -> str:
    """Why the machine would not take this command. Empty if it would."""
    needed = Command.Action.APPROVE if action == Command.Action.DENY else action
    if machine.is_disconnected:
        return f"The machine {machine.name} is no longer connected."
    if needed not in machine.allow:
        return (
            f"The machine {machine.name} does not allow this. Its owner can, with "
            f"`{command_to_allow(needed, machine.allow)}` in {machine.folder}."
        )
    return ""
