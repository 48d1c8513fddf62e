"""Whom mail is for, and what keeps mail or a command from a run."""

from datetime import datetime

from django.db.models import Q

from stalework.models import Agent, Bead, Command, Machine, Message, Run
from stalework.rules.run_states import AT_WORK, State, Wait


def addressee(agent: Agent, bead: Bead | None, now: datetime) -> Run | None:
    """The one run that mail for this name means: the bead's holder, or the only one at work."""
    live = agent.hooked_runs.live()
    holding = live.filter(claims__bead_key=bead.key, claims__ended_at=None) if bead else live.none()
    if holder := holding.order_by("claims__at").last():
        return holder
    runs = list(live.known(now)[:2])
    if len(runs) != 1 or agent.is_person or _has_another_voice(agent, runs[0], now):
        return None
    return runs[0]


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
    if machine.token and machine.token.revoked_at:
        return f"The machine {machine.name} is no longer connected."
    if needed not in machine.allow:
        return (
            f"The machine {machine.name} does not allow this. Its owner can, with "
            f"`stalework connect --allow {needed}` in {machine.folder}."
        )
    return ""
