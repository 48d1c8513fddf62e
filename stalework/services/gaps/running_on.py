"""A loop that goes on although a reviewer stopped it."""

from datetime import datetime

from stalework.models import Change, Gap, Spec
from stalework.repository.edits import StopLoop
from stalework.repository.snapshot import SpecFacts
from stalework.rules.gaps import ENDED_LOOPS
from stalework.services import history
from stalework.services.sources.intake import Intake


def is_new(spec: Spec, facts: SpecFacts, intake: Intake) -> bool:
    """Whether these facts, which are not stored yet, are the first to show it."""
    if not spec.stopped_at or spec.ran_on_at or facts.loop_status in ENDED_LOOPS:
        return False
    moved = facts.iteration not in (None, spec.iteration)
    theirs, ours = facts.last_activity_at, spec.last_activity_at
    if not intake.source:
        # It learns of the stop from the reply to its next report.
        return moved and bool(ours and ours > spec.stopped_at)
    if not (facts.index_path and spec.takes(StopLoop) and (facts.loop_status or moved)):
        return False
    if theirs and ours and theirs < ours:
        return False  # An old copy of the index.
    stop = spec.change_set.decisions().order_by("pk").last()
    if stop and (stop.state == Change.State.APPLIED or stop.written_at):
        # Another clone may simply lack the stop.
        return not intake.pushed or moved or bool(theirs and ours and theirs > ours)
    return moved and not intake.project.write_back


def report(spec: Spec, now: datetime) -> None:
    """People hear of it through the spec's stale gaps, or else its most urgent open one."""
    spec.ran_on_at = now
    spec.version += 1
    spec.save(update_fields=["ran_on_at", "version"])
    history.record(spec, "loop runs on", "It was told to stop", now=now)
    queued = spec.gaps.open().exclude(phase=Gap.Phase.MARKER).order_by("-stale_count", "key")
    if queued and not any(gap.status == Gap.Status.ESCALATED for gap in queued):
        foremost = min(queued, key=lambda gap: gap.severity)
        spec.gaps.filter(pk=foremost.pk).update(status=Gap.Status.ESCALATED)
