"""What follows when a reassignment has reached the tracker, or never will."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Agent, Bead, Change, Message, Project
from stalework.repository.edits import ReassignBead
from stalework.services.agents.mailbox import find_agents
from stalework.services.batches import save_rows
from stalework.services.escalations.review import review

_MOVED = (
    "assignee", "status", "updated_at", "digest", "version", "pending_assignee", "reassigned_at",
    "reassignments", "previous_assignee", "superseded_at",
)  # fmt: skip


def hand_over(project: Project, changes: Sequence[Change], *, now: datetime) -> None:
    """Reassignment the beads, tell their old holders, and brief the new ones."""
    moves = [
        (change, change.bead, edit)
        for change in changes
        if change.bead and isinstance(edit := change.edit, ReassignBead)
    ]
    agents = find_agents(project, (n for *_, e in moves for n in (e.assignee, e.seen_assignee)))
    replies = Message.objects.queued().filter(kind=Message.Kind.REPLY)
    unread = list(replies.filter(agent__in=agents.values()).order_by("pk"))
    messages = []
    for change, bead, edit in moves:
        _move(bead, edit, automatic=change.automatic, now=now)
        old, new = agents.get(edit.seen_assignee), agents.get(edit.assignee)
        letters = (
            (old, Message.Kind.NOTICE, f"Stop work on {bead.key}. {edit.comment}"),
            (new, Message.Kind.HANDOVER, _handover_note(bead, edit, old, unread)),
        )
        messages += [
            Message(agent=agent, bead=bead, kind=kind, text=text, by=change.by, at=now)
            for agent, kind, text in letters
            if agent
        ]
    beads = [bead for _, bead, _ in moves]
    save_rows(beads, _MOVED)
    Message.objects.bulk_create(messages)
    review(beads, now=now, resolution="It was reassigned or released")


def call_off(bead: Bead, *, retry: bool, now: datetime) -> None:
    """The bead stays where it is. Unless `retry`, the patrol leaves the next try to a person."""
    bead.refresh_from_db()
    bead.pending_assignee, bead.version = None, bead.version + 1
    if not retry:
        bead.change_failed_at = now
    bead.save(update_fields=["pending_assignee", "version", "change_failed_at"])
    review([bead], now=now)


def _move(bead: Bead, edit: ReassignBead, *, automatic: bool, now: datetime) -> None:
    if bead.updated_at <= edit.seen_updated_at:
        bead.assignee = edit.assignee
        bead.status = bead.status if edit.assignee else "open"
    if not bead.source_id:
        bead.updated_at = now
    bead.previous_assignee, bead.superseded_at = edit.seen_assignee, edit.seen_updated_at
    bead.pending_assignee, bead.reassigned_at, bead.digest = None, now, ""
    bead.reassignments += automatic
    bead.version += 1


def work_left_by(old: Agent | None) -> str:
    """Where its work is. This goes on the bead, since a released one has no new holder to tell."""
    if old and old.unpushed:
        return f"{old} reported unpushed work on {old.branch or 'a branch it did not name'}."
    return f"{old} was working on the branch {old.branch}." if old and old.branch else ""


def _handover_note(
    bead: Bead, edit: ReassignBead, old: Agent | None, unread: Sequence[Message]
) -> str:
    lines = [f"{bead.key} is yours now: {bead.title}", edit.comment]
    if old and old.note:
        lines.append(f"The last note of {old}: {old.note}")
    lines += [
        f"A reply from {reply.by} that {old} never read: {reply.text}"
        for reply in unread
        if old and reply.agent_id == old.pk and reply.bead_id in (bead.pk, None)
    ]
    if bead.comments:
        lines.append(f"The latest comment: {bead.comments[-1].get('text', '')}")
    return "\n".join(lines)
