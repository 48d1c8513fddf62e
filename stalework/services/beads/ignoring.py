"""A person's word that a bead is not stalled. It is about the verdict, so no tracker holds it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from stalework.models import Bead, Project
from stalework.rules.causes import OF_THE_AGENT, Cause
from stalework.services import history
from stalework.services.batches import assign, save_rows
from stalework.services.beads.decisions import Result, each_locked, why_undecidable
from stalework.services.beads.verdicts import review_beads

_SAVED = ("ignored_at", "ignored_by", "ignored_cause", "ignored_activity", "version")


def ignore(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    for_good: bool = False,
    note: str = "",
    seen_versions: Mapping[int, int] | None = None,
) -> list[Result]:
    """Raise nothing about the beads and leave them alone, until each next changes or for good."""

    def mark(bead: Bead) -> str:
        if bead.cause in OF_THE_AGENT:
            return "Its agent needs a person, so answer or stop the agent instead"
        activity = None if for_good else bead.state().last_activity
        assign(bead, ignored_at=now, ignored_by=str(by), ignored_cause=_cause_seen(bead))
        bead.ignored_activity = activity
        return ""

    text = f"{'For good' if for_good else 'Until it next changes'}. {note}".strip()
    return _decide(beads, mark, "marked not stalled", text, by, now, seen_versions or {})


def watch_again(
    beads: Sequence[Bead],
    *,
    by: object,
    now: datetime,
    note: str = "",
    seen_versions: Mapping[int, int] | None = None,
) -> list[Result]:
    def unmark(bead: Bead) -> str:
        if not bead.is_ignored:
            return "It is watched already"
        assign(bead, ignored_at=None, ignored_by="", ignored_cause="", ignored_activity=None)
        return ""

    return _decide(beads, unmark, "watched again", note, by, now, seen_versions or {})


def _cause_seen(bead: Bead) -> str:
    return bead.ignored_cause if bead.cause == Cause.IGNORED else bead.cause


def _decide(
    beads: Sequence[Bead],
    change: Callable[[Bead], str],
    deed: str,
    text: str,
    by: object,
    now: datetime,
    seen_versions: Mapping[int, int],
) -> list[Result]:
    """`change` alters a bead, or says why it cannot."""

    def step(project: Project, batch: list[Bead]) -> list[Result]:
        decided, results = [], []
        for bead in batch:
            if obstacle := why_undecidable(bead, seen_versions.get(bead.pk)) or change(bead):
                results.append(Result(bead, "refused", obstacle))
            else:
                bead.version += 1
                decided.append(bead)
                results.append(Result(bead, "applied"))
        save_rows(decided, _SAVED)
        history.record_all([history.event(bead, deed, text, by=by, now=now) for bead in decided])
        review_beads(decided, now=now, by=by, resolution=f"{deed.capitalize()} by {by}")
        return results

    return each_locked(beads, step)
