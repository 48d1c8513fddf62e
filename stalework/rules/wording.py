"""What the board, the inbox, a bead's row and mail all call a run, or a stalled bead or agent."""

from collections.abc import Mapping
from dataclasses import dataclass

from stalework.rules.causes import Cause
from stalework.rules.proposals import Suggestion
from stalework.rules.run_states import ENDED, State, Wait


@dataclass(frozen=True)
class Wording:
    tone: str
    tag: str
    button: str
    """The likeliest thing to do about it."""
    meaning: str = ""
    needs_new_holder: bool = False


OUT_OF_TOUCH = Wording("grey", "Unknown", "Inspect", "Nothing is known of it now.")
STATES: dict[str, Wording] = {
    State.WORKING: Wording("blue", "Working", "Inspect", "Its model is choosing the next step."),
    State.LOOPING: Wording("red", "Looping", "Inspect", "It keeps getting the same result."),
    State.PAUSED: Wording("amber", "Agent paused", "Inspect", "Its model cannot be used."),
    State.READY: Wording("green", "Ready", "Inspect", "Its turn is over, with nothing in hand."),
    State.EXITED: Wording("grey", "Exited", "Decide", "Its program was closed."),
    State.DEAD: Wording("red", "Dead", "Decide", "Its process is gone, without a word."),
}
WAITS: dict[str, Wording] = {
    Wait.PERMISSION: Wording("amber", "Needs permission", "Review", "It stands at a prompt."),
    Wait.ANSWER: Wording("amber", "Waiting on you", "Reply", "It has stopped for an answer."),
    Wait.IDLE: Wording("amber", "Idle with a bead", "Reply", "It stopped with work unfinished."),
}
CAUSES: dict[str, Wording] = {
    Cause.WAITING: WAITS[Wait.ANSWER],
    Cause.PERMISSION: WAITS[Wait.PERMISSION],
    Cause.LOOPING: STATES[State.LOOPING],
    Cause.PAUSED: STATES[State.PAUSED],
    Cause.STAYS_PAUSED: STATES[State.PAUSED],
    Cause.TOO_FEW_AGENTS: Wording("amber", "Too few agents", "Inspect"),
    Cause.NEEDS_REASSIGNING: Wording("red", "Agent gone", "Reassign", needs_new_holder=True),
    Cause.CLOCK: Wording("amber", "Clock is wrong", "Inspect"),
    Cause.DEAD: Wording("red", "Agent gone", "Reassign", needs_new_holder=True),
    Cause.SILENT: Wording("red", "Agent silent", "Reassign", needs_new_holder=True),
    Cause.ALIVE: Wording("amber", "Alive, but idle", "Inspect"),
    Cause.PERSON: Wording("amber", "Held by a person", "Inspect"),
    Cause.DEFERRAL_LAPSED: Wording("amber", "Deferral over", "Inspect"),
    Cause.IGNORED: Wording("grey", "Not stalled", "Inspect"),
    Cause.BLOCKED_ON_PERSON: Wording("amber", "Needs a person", "Inspect"),
    Cause.ASSIGNEE_GONE: Wording("amber", "Assignee gone", "Reassign", needs_new_holder=True),
    Cause.UNCLAIMED: Wording("amber", "Unclaimed", "Assign", needs_new_holder=True),
    Cause.NOBODY: Wording("amber", "Unassigned", "Assign", needs_new_holder=True),
    Cause.UNKNOWN: Wording("amber", "No word from agent", "Reassign", needs_new_holder=True),
}


def of_run(state: str, waits_for: str) -> Wording:
    return WAITS[waits_for or Wait.IDLE] if state == State.WAITING else STATES[state]


def of_cause(cause: str, state: str = "", waits_for: str = "") -> Wording:
    """`state` is that of the run which holds the bead. Hooks tell more than heartbeats do."""
    has_ended = state in ENDED and cause in (Cause.DEAD, Cause.NEEDS_REASSIGNING)
    if has_ended or (cause == Cause.ALIVE and waits_for == Wait.IDLE):
        return of_run(state, waits_for)
    if cause == Cause.UNKNOWN and state and state not in ENDED:
        return OUT_OF_TOUCH
    return CAUSES.get(cause, Wording("amber", "Stale", "Inspect"))


def describe_proposals(counts: Mapping[str, int]) -> str:
    """Such as `close 8, release 5`, from how many items have each suggestion."""
    return ", ".join(f"{each} {counts[each]:,}" for each in Suggestion if counts.get(each))
