"""What people and agents are told about gaps and their loops."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import FilteredRelation, Prefetch, Q, QuerySet

from stalework.models import Change, Gap, Spec
from stalework.rules.causes import Cause
from stalework.rules.gaps import OPEN_STATUSES
from stalework.rules.refinement import Refinement, refine
from stalework.rules.verdict import Level

LOOP_ACTIONS = ("stop", "resume")


@dataclass(frozen=True)
class Loop:
    """A spec's loop as it stands, and what its agent should do next."""

    spec: Spec
    gaps: list[Gap]
    notices: Sequence[str] = ()

    @property
    def stale(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.level == Level.STALE]

    @property
    def warning(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.level == Level.WARNING]

    @property
    def awaiting_decision(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.level == Level.STALE or gap.cause == Cause.DEFERRED]

    @property
    def to_retry(self) -> list[Gap]:
        """Open gaps whose new answer the loop has not had an iteration to try."""
        return [
            gap
            for gap in self.gaps
            if gap.status == gap.decided_status == Gap.Status.CLARIFYING
            and gap.restart_iteration == gap.iteration
        ]

    @property
    def terminate(self) -> bool:
        return self.spec.is_told_to_stop

    @property
    def action(self) -> Literal["continue", "retry", "terminate"]:
        if self.terminate:
            return "terminate"
        return "retry" if self.to_retry else "continue"


def present_gaps() -> QuerySet[Gap]:
    return Gap.objects.present().select_related("project", "spec")


def with_decisions(gaps: QuerySet[Gap]) -> QuerySet[Gap]:
    """Ready for `refinement`, `acceptance` and `latest_decision`, with no query for each gap."""
    decisions = Change.objects.decisions()
    return gaps.prefetch_related(
        "attempts", "acceptances", Prefetch("change_set", decisions.order_by("pk"))
    )


def loop_of(spec: Spec) -> Loop:
    gaps = with_decisions(spec.gaps.present().select_related("project"))
    return Loop(spec, sorted(gaps, key=_place_in_queue))


def _place_in_queue(gap: Gap) -> tuple[bool, int, int, str]:
    return gap.is_closed, gap.severity, -gap.stale_count, gap.key


def refinement(gap: Gap) -> Refinement | None:
    """The sharper question, for an open gap that has reached the warning level or passed it."""
    if gap.level == Level.OK or gap.status not in OPEN_STATUSES or gap.cause == Cause.SETTLED:
        return None
    last = next(reversed(list(gap.attempts.all())), None)
    return refine(
        question=gap.title,
        stale_count=gap.stale_count,
        stale_threshold=gap.project.policy.gaps.stale_threshold,
        previous_answer=last.answer if last else "",
        shortfall=(last.shortfall if last else "") or gap.why_open,
        model_suggestions=gap.suggestions,
    )


def latest_decision(gap: Gap) -> Change | None:
    standing = (
        change
        for change in gap.change_set.all()
        if not change.automatic and change.state != Change.State.CANCELLED
    )
    return max(standing, key=lambda change: change.pk, default=None)


def changes_of(gap: Gap) -> QuerySet[Change]:
    """The gap's changes, newest first, with the stop of its loop while that is on its way."""
    unsettled = (Change.State.PENDING, Change.State.REFUSED)
    of_loop = Q(spec=gap.spec_id, action__in=LOOP_ACTIONS, state__in=unsettled)
    return Change.objects.filter(Q(gap=gap) | of_loop).order_by("-pk")


def known_gaps() -> QuerySet[Gap]:
    """With `standing`, the acceptance, to filter and sort by. A bare row in a queue has none."""
    standing = FilteredRelation("acceptances", condition=Q(acceptances__reopened_at=None))
    return (
        Gap.objects.filter(status=Gap.Status.KNOWN_GAP)
        .alias(standing=standing)
        .select_related("project", "spec")
        .prefetch_related("acceptances")
    )
