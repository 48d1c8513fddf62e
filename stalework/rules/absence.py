"""When the assignee of a bead that is not begun counts as gone."""

from datetime import datetime

from stalework.rules.durations import format_duration
from stalework.rules.liveness import THERE, Holder, Liveness, Presence
from stalework.rules.policy import PatrolPolicy
from stalework.rules.run_states import ENDED
from stalework.rules.run_verdicts import RunState
from stalework.rules.unattended import Absence


def find_absence(
    agent: Holder, liveness: Liveness, run: RunState | None, policy: PatrolPolicy, now: datetime
) -> Absence | None:
    """None for a name that never reported, which may well be a person's. `run` is its latest."""
    its = f"its assignee {agent.name}"
    # A session that a person attended goes by that person's name.
    if liveness.presence in THERE or (run and (run.state not in ENDED or run.attended)):
        return Absence(now + policy.escalation_threshold)
    if run and (not agent.heartbeat_at or agent.heartbeat_at < run.since):
        at = run.since + policy.escalation_threshold
        return Absence(at, f"every run of {its} has ended", run.since)
    if liveness.presence is Presence.DEAD:
        end = "has exited" if agent.state == "exited" else "is dead"
        return Absence(datetime.min.replace(tzinfo=now.tzinfo), f"{its} {end}", agent.heartbeat_at)
    if not agent.heartbeat_at:
        return None
    limit = policy.abandoned_threshold
    silence = f"{its} has sent no heartbeat for over {format_duration(limit, exact=True)}"
    return Absence(agent.heartbeat_at + limit, silence, agent.heartbeat_at)
