"""What follows when a bead has been closed, deferred or woken in its tracker."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from stalework.models import Bead, Change, Message, Project
from stalework.repository.edits import PRECISION, CloseBead, DeferBead, StatusEdit, WakeBead, tag_of
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import assign, save_rows
from stalework.services.beads.handover import address, hand_over, last_runs
from stalework.services.beads.relations import outdate_relations
from stalework.services.beads.verdicts import review_beads
from stalework.services.changes.queue import settle_overtaken
from stalework.services.refusals import lock_project
from stalework.services.runs.claims import give_to_run

_RESOLUTIONS: dict[type[StatusEdit], str] = {
    CloseBead: "It was closed",
    DeferBead: "It was deferred",
    WakeBead: "It was woken",
}
_SET = (
    "status", "category", "assignee", "defer_until", "wake_at", "closed_at", "updated_at",
    "pending_assignee", "pending_status", "previous_assignee", "superseded_at", "digest", "version",
    "is_released",
)  # fmt: skip


def after_applying(project: Project, changes: Sequence[Change], now: datetime) -> None:
    hand_over(project, changes, now)
    edits = [(change, change.bead, change.edit) for change in changes]
    for kind, resolution in _RESOLUTIONS.items():
        alike = [
            (change, bead, edit)
            for change, bead, edit in edits
            if bead and isinstance(edit, StatusEdit) and type(edit) is kind
        ]
        if alike:
            _set_statuses(project, alike, resolution, now)


def _set_statuses(
    project: Project,
    changes: Sequence[tuple[Change, Bead, StatusEdit]],
    resolution: str,
    now: datetime,
) -> None:
    agents, notices = find_agents(project, (edit.seen_assignee for *_, edit in changes)), []
    runs = last_runs(project, [change for change, *_ in changes])
    for change, bead, edit in changes:
        holder = runs.get(change) or agents.get(edit.seen_assignee)
        if holder and not isinstance(edit, WakeBead):
            text, kind = f"Stop work on {bead.key}. {edit.comment}", Message.Kind.NOTICE
            notices.append(
                Message(**address(holder), bead=bead, kind=kind, text=text, by=change.by, at=now)
            )
        _set_status(bead, edit, now)
        if bead.run_id and not bead.is_in_progress:
            give_to_run(bead, None, now)
    beads = [bead for _, bead, _ in changes]
    save_rows(beads, _SET)
    Message.objects.queued().filter(kind=Message.Kind.PING, bead__in=beads).delete()
    Message.objects.bulk_create(notices)
    outdate_relations(project.pk)
    review_beads(beads, now=now, resolution=resolution)


def _set_status(bead: Bead, edit: StatusEdit, now: datetime) -> None:
    bead.wake_at = edit.until if isinstance(edit, DeferBead) else None
    if bead.updated_at <= edit.seen_updated_at:  # Or else a sync has brought newer facts.
        assign(bead, status=edit.status, category="", assignee=edit.assignee, is_released=False)
        bead.defer_until = bead.wake_at
        bead.closed_at = now if isinstance(edit, CloseBead) else None
    if not bead.source_id:
        bead.updated_at = now
    assign(bead, previous_assignee=edit.seen_assignee, superseded_at=edit.seen_updated_at)
    assign(bead, pending_assignee=None, pending_status="", digest="", version=bead.version + 1)


@transaction.atomic
def notice_overtaken_statuses(project: Project, *, now: datetime) -> None:
    """Find those that reached the tracker and were cancelled before word of that got here."""
    overtaken = project.changes.filter(
        ~Exists(Change.objects.filter(bead=OuterRef("bead"), pk__gt=OuterRef("pk"))),
        action__in=[*map(tag_of, _RESOLUTIONS)],
        state=Change.State.CANCELLED,
        bead__updated_at__gt=F("at") - PRECISION,
        bead__updated_at__lte=F("settled_at") + PRECISION,
    )
    if not overtaken.exists():
        return
    lock_project(project.pk)
    written = [change for change in overtaken.select_related("bead") if is_shown(change)]
    for change in written:
        settle_overtaken(change, now=now)
    after_applying(project, written, now)


def is_shown(change: Change) -> bool:
    """Whether its bead, as last synced, has the status that it asks for."""
    edit = change.edit
    return isinstance(edit, StatusEdit) and bool(change.bead) and edit.is_shown_by(change.bead)
