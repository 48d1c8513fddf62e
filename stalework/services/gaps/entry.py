"""What follows when a person enters or edits a spec or a gap by hand."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Gap, Spec
from stalework.services.gaps.verdicts import review_gaps


def after_entry(item: Spec | Gap, changed: Sequence[str], now: datetime) -> None:
    if isinstance(item, Spec):
        _follow_spec(item, changed, now)
    else:
        _follow_gap(item, now)


def _follow_spec(spec: Spec, changed: Sequence[str], now: datetime) -> None:
    if "iteration" in changed and "last_activity_at" not in changed:
        spec.last_activity_at = now
        spec.save(update_fields=["last_activity_at"])
    # A gap that was entered before the loop had an iteration is counted from its first.
    uncounted = spec.gaps.filter(first_iteration=None, phase_iteration=None)
    uncounted.update(first_iteration=spec.iteration)
    if spec.iteration is not None:
        of_spec = spec.gaps.filter(phase_iteration=None)
        of_spec.filter(first_iteration__gt=spec.iteration).update(first_iteration=spec.iteration)
        of_spec.filter(restart_iteration__gt=spec.iteration).update(restart_iteration=None)
    review_gaps(list(spec.gaps.select_related("spec")), now=now)


def _follow_gap(gap: Gap, now: datetime) -> None:
    if gap.first_iteration is None:
        gap.first_iteration = gap.iteration
        gap.save(update_fields=["first_iteration"])
    review_gaps([gap], now=now)
