"""When a hooked run needs a person, and what its state means for the beads that it holds."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from stalework.rules.beads import CLOCK_TOLERANCE, BeadState
from stalework.rules.causes import Cause
from stalework.rules.liveness import Holder, Liveness, Presence, Signs, assess
from stalework.rules.policy import PatrolPolicy, Policy
from stalework.rules.recovery import Plan, Situation, plan_recovery
from stalework.rules.run_states import ENDED, State, Wait
from stalework.rules.verdict import Level, Verdict, counted, earliest

PASSING_ERRORS = frozenset({"rate_limit"})
"""A program may sit these out for hours, and then go on by itself."""
LONGEST_QUOTE = 500


@dataclass(frozen=True, kw_only=True)
class RunState:
    name: str
    state: str
    since: datetime
    is_known: bool = True
    """If not, it or its machine is out of touch, and `state` is only the last word."""
    waits_for: str = ""
    attended: bool = False
    question: str = ""
    """Or the request for permission."""
    question_number: int = 0
    error: str = ""
    error_line: str = ""
    loops: int = 0
    loop_since: datetime | None = None
    loop_line: str = ""
    loop_failure: str = ""
    loop_count: int = 0
    branch: str = ""
    unpushed: bool = False

    @property
    def cause(self) -> Cause:
        """What it is held up by, as opposed to working, idle or over."""
        if self.state == State.WAITING and self.waits_for != Wait.IDLE:
            return Cause.PERMISSION if self.waits_for == Wait.PERMISSION else Cause.WAITING
        causes: dict[str, Cause] = {State.LOOPING: Cause.LOOPING, State.PAUSED: Cause.PAUSED}
        return causes.get(self.state, Cause.NONE)

    @property
    def is_idle(self) -> bool:
        return self.state == State.READY or (
            self.state == State.WAITING and self.waits_for == Wait.IDLE
        )

    @property
    def is_lost(self) -> bool:
        """It died, or its exit left a question that nobody has answered."""
        return self.state == State.DEAD or (self.state == State.EXITED and bool(self.question))

    def holder(self) -> Holder:
        """As the rules for heartbeats would know it. They take an end for an exit."""
        return Holder(
            name=self.name,
            state="exited" if self.state in ENDED else "working",
            heartbeat_at=self.since,
            branch=self.branch,
            unpushed=self.unpushed,
        )


def describe(run: RunState) -> str:
    """The one sentence about a run, for the inbox, a bead's row and mail alike."""
    if not run.is_known:
        return f"{run.name} is out of touch. When last heard, it {_doing(run)}"
    return f"{run.name} {_doing(run)}"


def describe_loop(run: RunState) -> str:
    result = f'the failure "{run.loop_failure}"' if run.loop_failure else "the same result"
    step = f" from `{run.loop_line}`" if run.loop_line else ""
    return f"{result} came {counted(run.loop_count, 'time')}{step}"


def gist(question: str, waits_for: str) -> str:
    """A long message ends in its question. A request for permission is never cut at its start."""
    paragraphs = [question] if waits_for == Wait.PERMISSION else question.split("\n\n")
    asking = (place for place, each in enumerate(paragraphs) if re.search(r"\?(?!\w)|\uff1f", each))
    return "\n\n".join(paragraphs[max(asking, default=0) :])


def _doing(run: RunState) -> str:
    verb, quote = "is" if run.is_known else "was", _quoted(gist(run.question, run.waits_for))
    if run.state in ENDED:
        end = "died: its process is gone" if run.state == State.DEAD else "exited"
        return f"{end}. It had asked{quote}" if quote else end
    sentences = {
        Cause.PERMISSION: f"waiting for permission{quote}",
        Cause.WAITING: f"waiting for an answer{quote}",
        Cause.LOOPING: f"looping: {describe_loop(run)}",
        Cause.PAUSED: f"paused ({run.error.replace('_', ' ')}){_quoted(run.error_line)}",
        Cause.NONE: "idle, with its turn over" if run.is_idle else "at work",
    }
    return f"{verb} {sentences[run.cause]}"


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    cut = f"{line[:LONGEST_QUOTE]}…" if len(line) > LONGEST_QUOTE else line
    return cut and f": {cut}"


def judge_run(
    run: RunState, policy: Policy, now: datetime, *, holds: bool, gave_up: str = ""
) -> Verdict:
    """A run that has ended or is idle raises nothing itself. Its beads do.

    `gave_up` says why nothing is left to try on its loop.
    """
    if not run.cause or (run.cause is Cause.PAUSED and run.attended and not holds):
        return Verdict()
    is_looping = run.cause is Cause.LOOPING
    since = (run.loop_since if is_looping else None) or run.since
    deadline = since + _patience(run, policy)
    verdict = Verdict(
        Level.STALE,
        f"{describe(run)}. {gave_up}" if gave_up else describe(run),
        Cause.STAYS_PAUSED if run.cause is Cause.PAUSED else run.cause,
        since=since,
        question_number=run.loops if is_looping else run.question_number,
    )
    if now <= deadline and not gave_up:
        return Verdict(changes_at=deadline)
    # Losing touch raises nothing, and answers nothing either.
    return replace(verdict, escalate=run.is_known, provisional=not run.is_known)


def _patience(run: RunState, policy: Policy) -> timedelta:
    if run.cause is Cause.PAUSED and run.error in PASSING_ERRORS:
        return policy.patrol.max_pause
    if run.attended or run.cause in (Cause.PAUSED, Cause.LOOPING):
        return max(policy.patrol.escalation_threshold, policy.agents.waiting_threshold)
    return policy.agents.waiting_threshold


def assess_run(run: RunState, signs: Signs, policy: PatrolPolicy, now: datetime) -> Liveness:
    """Only its own process counts, whatever else goes by its name."""
    if not run.is_known:
        return Liveness(Presence.UNKNOWN, describe(run))
    if run.state not in ENDED:
        presences = {
            Cause.PERMISSION: Presence.WAITING,
            Cause.WAITING: Presence.WAITING,
            Cause.PAUSED: Presence.PAUSED,
        }
        return Liveness(presences.get(run.cause, Presence.ALIVE), describe(run))
    if _has_changed_since(run, signs.last_activity):
        return Liveness(Presence.UNKNOWN, f"{run.name} has ended, but the bead has changed since")
    liveness = assess(run.holder(), replace(signs, last_activity=None), policy, now)
    is_dead = liveness.presence is Presence.DEAD
    return replace(liveness, evidence=describe(run)) if is_dead else liveness


def _has_changed_since(run: RunState, last_activity: datetime | None) -> bool:
    return last_activity is not None and last_activity > run.since + CLOCK_TOLERANCE


def plan_holding(
    bead: BeadState,
    run: RunState,
    liveness: Liveness,
    situation: Situation,
    policy: Policy,
    now: datetime,
    *,
    escalated: Verdict | None = None,
) -> Plan:
    """`escalated` is what the run's own escalation says, which then speaks for its beads too."""
    if not bead.is_in_progress(policy.patrol):
        return plan_recovery(bead, run.holder(), liveness, situation, policy.patrol, now)
    if escalated:
        return Plan(escalated, is_carried=True)
    if run.cause and run.is_known:
        return _held_up(bead, run, situation, policy, now)
    plan = plan_recovery(bead, run.holder(), liveness, situation, policy.patrol, now)
    may_ping = run.is_known and run.is_idle and policy.agents.nudge and not run.attended
    # A ping wakes it, which is activity. A second would keep its bead from people for ever.
    plan = replace(plan, ping=plan.ping and may_ping and situation.pinged_at is None)
    if not (run.is_lost and run.is_known) or _has_changed_since(run, bead.last_activity):
        return plan
    deadline = run.since + policy.agents.waiting_threshold
    if now <= deadline:
        changes_at = earliest(plan.verdict.changes_at, deadline)
        return replace(plan, verdict=replace(plan.verdict, changes_at=changes_at))
    if plan.reassign or plan.verdict.cause is Cause.NEEDS_REASSIGNING:
        return plan
    dead = Verdict(Level.STALE, describe(run), Cause.DEAD, True, run.since, plan.verdict.changes_at)
    return replace(plan, verdict=dead)


def _held_up(
    bead: BeadState, run: RunState, situation: Situation, policy: Policy, now: datetime
) -> Plan:
    """The run has a deadline of its own, so the bead raises nothing."""
    alive = Liveness(Presence.ALIVE, describe(run))
    verdict = plan_recovery(bead, run.holder(), alive, situation, policy.patrol, now).verdict
    if verdict.level is Level.STALE:
        verdict = replace(verdict, cause=run.cause, escalate=False)
    return Plan(verdict)
