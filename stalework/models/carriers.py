"""What carries a person's decision to the work, and when it has stopped doing so.

An escalation points at its carrier, and is under way until one of that carrier's endings is true
or its deadline passes. The endings are conditions on the carrier's own rows, so whatever refuses a
change, cancels a consultation or resumes a loop needs to know nothing about escalations.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from stalework.models.agents import Message
from stalework.models.changes import Change
from stalework.models.consultations import Consultation
from stalework.models.machines import Command
from stalework.rules.causes import Cause
from stalework.rules.policy import AlertPolicy
from stalework.rules.run_states import ENDED

Asked, Use = Consultation.State, Consultation.Use


@dataclass(frozen=True)
class Ending:
    when: Q | Callable[[], Q]
    """A condition on the escalation. One with a subquery is built once the models have loaded."""
    says: str
    """Why it came back. Like every sentence here, a template in which `e` is the escalation."""
    successor: str = ""
    """The carrier that takes over, if the decision goes on."""


@dataclass(frozen=True, kw_only=True)
class Carrier:
    code: str
    """Stored, and returned by the API."""
    what: str
    endings: Mapping[str, Ending]
    """The first that is true counts."""
    overdue: str
    takes_work: bool = False
    """Someone has to work on it, where the others only have to arrive."""

    def allowance(self, policy: AlertPolicy) -> timedelta:
        return policy.work_deadline if self.takes_work else policy.delivery_deadline


def _is_latest(among: QuerySet[Change], action: str, **about: object) -> Q:
    """Whether the latest change with this action is among these."""
    alike = Change.objects.filter(action=action)
    later = alike.filter(pk__gt=OuterRef("pk"), **{name: OuterRef(name) for name in about})
    return Q(Exists(among.filter(~Exists(later), action=action, **about)))


def _bead_change(code: str, done: str) -> Carrier:
    return Carrier(
        code=code,
        what="{e.change.title}",
        endings={
            "refused": Ending(
                Q(change__state=Change.State.REFUSED), f"Its {code} failed: {{e.change.reason}}"
            ),
            "cancelled": Ending(
                Q(change__state=Change.State.CANCELLED) | Q(change=None),
                f"Its {code} was cancelled",
            ),
            "applied": Ending(
                Q(change__state=Change.State.APPLIED), f"It was {done}, and is still stalled"
            ),
            "failing": Ending(
                Q(change__failing=True), f"Its {code} could not be written: {{e.change.reason}}"
            ),
        },
        overdue=f"Its {code} has not reached the tracker in time. {{e.change.reason}}",
    )


REASSIGNMENT = _bead_change("reassignment", "reassigned")
OF_BEAD_CHANGES = {
    "reassign": REASSIGNMENT,
    "close": _bead_change("closing", "closed"),
    "defer": _bead_change("deferral", "deferred"),
    "wake": _bead_change("waking", "woken"),
}
"""By the change's action."""
REPLY = Carrier(
    code="reply",
    what="A reply to the agent",
    endings={
        "dropped": Ending(
            ~Q(
                message__state__in=(
                    Message.State.QUEUED,
                    Message.State.DELIVERED,
                    Message.State.ANSWERED,
                )
            ),
            "The reply was dropped before the agent read it",
        ),
        "failing": Ending(
            Q(message__state=Message.State.QUEUED, message__error__gt=""),
            "The reply could not be delivered: {e.message.error}",
        ),
        "gone": Ending(
            Q(cause__in=(Cause.DEAD, Cause.NEEDS_REASSIGNING)),
            "The agent has gone, so the reply will not move the work",
        ),
        "read": Ending(~Q(message__state=Message.State.QUEUED), "", successor="read_reply"),
    },
    overdue="The agent has not collected the reply in time",
)
READ_REPLY = Carrier(
    code="read_reply",
    what="The agent has the reply",
    endings={"gone": REPLY.endings["gone"]},
    overdue="The agent collected the reply, but the work has not moved",
)
HAND_EDIT = Carrier(
    code="hand_edit",
    what="An edit of the spec by hand",
    endings={
        "resumed": Ending(
            Q(gap__spec__stopped_at=None),
            "The edit by hand is over, as its loop is no longer stopped, and the gap is still open",
        ),
        "failing": Ending(
            lambda: _is_latest(Change.objects.failed(), "stop", spec=OuterRef("gap__spec")),
            "Its loop could not be stopped for the edit by hand. The spec's page has the reason",
        ),
    },
    overdue="The edit by hand has not settled the gap in time",
    takes_work=True,
)
CONSULTATION = Carrier(
    code="consultation",
    what="A request for advice",
    endings={
        "cancelled": Ending(
            Q(consultation__state=Asked.CANCELLED) | Q(consultation=None),
            "The request for advice was cancelled",
        ),
        "failed": Ending(
            Q(consultation__state__in=(Asked.FAILED, Asked.UNPARSED)),
            "The request for advice failed: {e.consultation.error}",
        ),
        "given": Ending(Q(consultation__use=Use.GIVEN), "", successor="guidance"),
        "answered": Ending(
            Q(consultation__state=Asked.ANSWERED), "The advice has arrived, and needs a decision"
        ),
    },
    overdue="The request for advice has not been answered in time",
    takes_work=True,
)
GUIDANCE = Carrier(
    code="guidance",
    what="Guidance for the loop",
    endings={
        "withdrawn": Ending(Q(goal__guidance__isnull=True), "Its guidance was withdrawn"),
        "failing": Ending(
            lambda: _is_latest(Change.objects.failed(), "advice", goal=OuterRef("goal")),
            "Its guidance could not be written to the progress file. Its panel has the reason",
        ),
        "cancelled": Ending(
            lambda: (
                Q(goal__guidance_read_iteration=None)
                & _is_latest(
                    Change.objects.filter(state=Change.State.CANCELLED),
                    "advice",
                    goal=OuterRef("goal"),
                )
            ),
            "The writing of its guidance to the progress file was cancelled",
        ),
        "tried": Ending(
            Q(goal__iteration__gte=F("carried_to_iteration")),
            "The loop has gone on with its guidance, and is still stuck",
        ),
    },
    overdue="Its guidance has not moved the goal in time",
    takes_work=True,
)
COMMAND = Carrier(
    code="command",
    what="A command to {e.command.action}",
    endings={
        "dropped": Ending(Q(command=None), "The command was dropped before it was carried out"),
        "failed": Ending(
            Q(command__state__in=(Command.State.FAILED, Command.State.EXPIRED)),
            "The command to {e.command.action} was not carried out: {e.command.error}",
        ),
        "stopped": Ending(
            Q(command__state=Command.State.DONE, command__action=Command.Action.STOP)
            & Q(command__run__state__in=ENDED),
            "The run was stopped, and its work needs someone",
        ),
    },
    overdue="The command to {e.command.action} has not moved the work in time",
)
UNRECORDED = Carrier(
    code="unrecorded",
    what="A decision from before the upgrade",
    endings={},
    overdue="A decision from before the upgrade has not moved the work",
)

CARRIERS = {
    each.code: each
    for each in (
        *OF_BEAD_CHANGES.values(),
        REPLY,
        READ_REPLY,
        HAND_EDIT,
        CONSULTATION,
        GUIDANCE,
        COMMAND,
        UNRECORDED,
    )
}


def ending(*, successions: bool) -> Case:
    """The key of the ending that an escalation's carrier has come to, or the empty string."""
    return Case(
        *(
            When(
                Q(carrier=carrier.code) & (each.when() if callable(each.when) else each.when),
                then=Value(key if successions or not each.successor else ""),
            )
            for carrier in CARRIERS.values()
            for key, each in carrier.endings.items()
        ),
        default=Value(""),
    )
