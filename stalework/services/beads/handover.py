"""What follows when a reassignment has reached the tracker, or never will."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q
from django.db.models.fields.json import KT

from stalework.models import Agent, Alert, Bead, Change, Claim, Message, Project, Run
from stalework.queries.agents.roster import Roster
from stalework.queries.runs.reach import taker
from stalework.repository.edits import PRECISION, ReassignBead
from stalework.rows import draft, insert_rows
from stalework.rules.policy import PatrolPolicy
from stalework.rules.verdict import Severity
from stalework.rules.work import Work
from stalework.services.agents.enlisting import find_agents
from stalework.services.batches import AT_ONCE, batch_transaction, batches, save_rows
from stalework.services.beads.relations import relate_around
from stalework.services.beads.verdicts import review_beads
from stalework.services.changes.queue import settle, settle_overtaken
from stalework.services.refusals import lock_project
from stalework.services.runs.claims import give_to_run
from stalework.services.schedule import request_patrol

_MOVED = (
    "assignee", "status", "updated_at", "digest", "version", "pending_assignee", "reassigned_at",
    "reassignments", "previous_assignee", "superseded_at", "category", "defer_until",
    "is_released",
)  # fmt: skip


def hand_over(project: Project, changes: Sequence[Change], now: datetime) -> None:
    """Move the beads, tell their old holders, and brief the new ones."""
    moves = [
        (change, change.bead, edit)
        for change in changes
        if change.bead and isinstance(edit := change.edit, ReassignBead)
    ]
    agents = find_agents(project, (n for *_, e in moves for n in (e.assignee, e.seen_assignee)))
    replies = Message.objects.queued().filter(kind=Message.Kind.REPLY)
    theirs = Q(agent__in=agents.values()) | Q(run__project=project)
    unread = list(replies.filter(theirs).order_by("pk"))
    named, messages = {edit.assignee for *_, edit in moves} & agents.keys(), []
    takers = {name: taker(agents[name], now) or agents[name] for name in named}
    runs = last_runs(project, changes)
    for change, bead, edit in moves:
        old = runs.get(change) or agents.get(edit.seen_assignee)
        _move(bead, edit, automatic=change.automatic, now=now)
        new = takers.get(edit.assignee)
        if bead.run_id or isinstance(new, Run):
            give_to_run(bead, new if isinstance(new, Run) else None, now)
        letters = (
            (old, Message.Kind.NOTICE, f"Stop work on {bead.key}. {edit.comment}"),
            (new, Message.Kind.HANDOVER, _handover_note(bead, edit, old, unread)),
        )
        messages += [
            draft(Message, **address(to), bead=bead, kind=kind, text=text, by=change.by, at=now)
            for to, kind, text in letters
            if to
        ]
    beads = [bead for _, bead, _ in moves]
    save_rows(beads, _MOVED)
    Message.objects.queued().filter(kind=Message.Kind.PING, bead__in=beads).delete()
    insert_rows(messages)
    Alert.objects.bulk_create(
        _notice(change, bead, now) for change, bead, _ in moves if change.automatic
    )
    review_beads(beads, now=now, resolution="It was reassigned or released")
    if beads:  # One that had no holder has no relations yet.
        relate_around(project, [bead.key for bead in beads], now)


def address(to: Agent | Run) -> dict[str, Any]:
    """The fields of a message that say whom it is for."""
    return {"agent": to.agent, "run": to} if isinstance(to, Run) else {"agent": to}


def last_runs(project: Project, changes: Sequence[Change]) -> dict[Change, Run]:
    """A sync may have shown a move, and ended the claim, before word of the writing came."""
    found, ended = {}, defaultdict(list)
    keys = [each.bead.key for each in changes if each.bead and not each.bead.run_id]
    claims = Claim.objects.filter(run__project=project, bead_key__in=keys)
    for claim in claims.select_related("run").order_by("at", "pk"):
        if claim.confirmed_at and claim.ended_at:
            ended[claim.bead_key].append((claim.confirmed_at, claim.ended_at, claim.run))
    for change in changes:
        if bead := change.bead:
            held = [run for since, until, run in ended[bead.key] if since <= change.at <= until]
            if run := bead.run or (held[-1] if held else None):
                found[change] = run
    return found


def _notice(change: Change, bead: Bead, now: datetime) -> Alert:
    """Nobody has to decide anything, but work that was taken must not wait for a daily summary."""
    severity, kind = min(bead.severity, Severity.HIGH), Alert.Kind.REASSIGNED
    return Alert(project_id=bead.project_id, change=change, kind=kind, severity=severity, at=now)


def call_off(changes: Sequence[Change], *, retry: bool, now: datetime) -> None:
    """The beads stay where they are. Unless `retry`, the patrol leaves the next try to a person."""
    beads = [change.bead for change in changes if change.bead]
    for bead in beads:
        bead.refresh_from_db()
        bead.pending_assignee, bead.pending_status, bead.version = None, "", bead.version + 1
        if not retry:
            bead.change_failed_at = now
    save_rows(beads, ("pending_assignee", "pending_status", "version", "change_failed_at"))
    review_beads(beads, now=now)


def _move(bead: Bead, edit: ReassignBead, *, automatic: bool, now: datetime) -> None:
    if bead.updated_at <= edit.seen_updated_at:
        bead.assignee = edit.assignee
        if not edit.assignee:
            bead.defer_until = None if bead.status == "deferred" else bead.defer_until
            bead.status, bead.category = "open", ""
    if not bead.source_id:
        bead.updated_at = now
    bead.previous_assignee, bead.superseded_at = edit.seen_assignee, edit.seen_updated_at
    bead.pending_assignee, bead.reassigned_at, bead.digest = None, now, ""
    bead.reassignments += automatic
    bead.is_released = automatic and bead.status == "open" and not bead.assignee
    bead.version += 1


def work_left_by(old: Agent | Run | None) -> str:
    """Where its work is. This goes on the bead, since a released one has no new holder to tell."""
    name = _name(old)
    if old and old.unpushed:
        return f"{name} reported unpushed work on {old.branch or 'a branch it did not name'}."
    return f"{name} was working on the branch {old.branch}." if old and old.branch else ""


def _name(holder: Agent | Run | None) -> str:
    return holder.label if isinstance(holder, Run) else str(holder)


def _handover_note(
    bead: Bead, edit: ReassignBead, old: Agent | Run | None, unread: Sequence[Message]
) -> str:
    lines = [f"{bead.key} is yours now: {bead.title}", edit.comment]
    if old and (note := old.last_message if isinstance(old, Run) else old.note):
        lines.append(f"The last note of {_name(old)}: {note}")
    lines += [
        f"A reply from {reply.by} that {_name(old)} never read{_about(reply)}: {reply.text}"
        for reply in unread
        if old and (reply.run or reply.agent) == old and reply.bead_id in (bead.pk, None)
    ]
    if bead.comments:
        lines.append(f"The latest comment: {bead.comments[-1].get('text', '')}")
    return "\n".join(lines)


def _about(reply: Message) -> str:
    return f', to "{reply.question}"' if reply.question else ""


def withdraw_unfounded(project: Project, *, now: datetime, only: int | None = None) -> None:
    """Cancel the patrol's reassignments, and accepted proposals, that have lost their evidence."""
    founded = Q(automatic=True, action="reassign") | Q(payload__unless_alive=True)
    pending = project.changes.pending().filter(founded, bead__isnull=False)
    keys = list((pending.filter(pk=only) if only else pending).values_list("pk", flat=True))
    for batch in batches(keys, AT_ONCE):
        with batch_transaction(project.pk):
            _withdraw(project, list(pending.filter(pk__in=batch).select_related("bead")), now)


def _withdraw(project: Project, changes: Sequence[Change], now: datetime) -> None:
    unfounded = []
    roster = Roster(project, (change.payload["seen_assignee"] for change in changes), now)
    for change in changes:
        bead = change.bead
        # Once the holder differs, the tracker says whether that was this change or another's.
        is_unmoved = bead and bead.assignee == change.payload["seen_assignee"]
        if bead and is_unmoved and (why := _why_unfounded(roster, change, bead)):
            settle(change, Change.State.CANCELLED, f"Called off. {why}", now=now)
            unfounded.append(change)
    if unfounded:
        call_off(unfounded, retry=True, now=now)


def _why_unfounded(roster: Roster, change: Change, bead: Bead) -> str:
    if not change.automatic:
        if bead.is_finished:
            return ""
        life = roster.sign_of_life(bead)
        return life.evidence if life else _news_in_git(change, bead, roster.policy)
    bead.pending_assignee = None
    plan = roster.plan(bead)
    return "" if plan.reassign else plan.verdict.reason or "The bead is no longer stale"


def _news_in_git(change: Change, bead: Bead, policy: PatrolPolicy) -> str:
    """Work that would have kept it from being proposed, had it been seen."""
    found = bead.state().whereabouts
    if change.action == "close":
        is_news = found.work is not None and not found.is_finished
    else:  # Whoever deferred it has already weighed its work.
        is_news = bead.status != "deferred" and (found.work is Work.LANDED or found.is_unpushed)
    is_at_work = bead.committed_at and bead.committed_at > change.at - policy.stale_threshold
    return found.words if is_news or is_at_work else ""


@transaction.atomic
def notice_overtaken(project: Project, *, now: datetime) -> None:
    """Find reassignments that reached bd and were cancelled before word of that got here.

    Without this, a holder that came back would go on with a bead that is no longer its own.
    """
    cancelled = project.changes.filter(state=Change.State.CANCELLED, action="reassign")
    if not cancelled.exists():
        return
    lock_project(project.pk)
    overtaken = cancelled.filter(
        Q(bead__reassigned_at=None) | Q(bead__reassigned_at__lt=F("at")),
        ~Q(bead__assignee=KT("payload__seen_assignee")),
        bead__assignee=KT("payload__assignee"),
        bead__updated_at__lte=F("settled_at") + PRECISION,
    )
    latest = overtaken.values("bead").annotate(latest=Max("pk")).values_list("latest", flat=True)
    if written := list(project.changes.filter(pk__in=list(latest)).select_related("bead")):
        for change in written:
            settle_overtaken(change, now=now)
        hand_over(project, written, now)
        request_patrol(project.pk, now=now)


def leave_to_people(change: Change, now: datetime) -> None:
    """After a reassignment was refused or cancelled."""
    call_off([change], retry=False, now=now)
