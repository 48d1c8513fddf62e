"""Applies a run's events to it: its state, its steps, its loops and its claims."""

from collections.abc import Collection
from dataclasses import fields, replace
from datetime import datetime
from itertools import takewhile
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet

from stalework.connect import wire
from stalework.models import Message, Run, Step
from stalework.queries.prepared import Ids, prepared
from stalework.rules import looping
from stalework.rules.run_moves import Happening, Move, Standing, advance
from stalework.services.batches import save_rows
from stalework.services.pruning import append_to_log

STEPS_KEPT = 200
SUBAGENT_GONE_AFTER = 8
"""Steps by others, after which a looping subagent is taken to have finished."""
LONGEST_NAME = 255
LONGEST_CODE = 64
MOST_CLAIMS = 100

_AFRESH = (Step.Kind.FOLLOWED_UP, Step.Kind.STARTED, Step.Kind.RESUMED)
_STEP_KINDS = {
    **{Move[kind.name]: kind for kind in Step.Kind if kind is not Step.Kind.TOOL},
    Move.TOOL_ENDED: Step.Kind.TOOL,
}
_ACTIVITY = (Move.TOOL_BEGAN, Move.TOOL_ENDED, Move.TURN_ENDED, Move.PERMISSION, Move.QUESTION)
_standing_of = attrgetter(*(each.name for each in fields(Standing)))
_call_of = attrgetter(*looping.Step._fields)


class Timeline:
    """One run, for the length of one exchange."""

    def __init__(self, run: Run, *, has_mail: bool, is_in_doubt: bool) -> None:
        self.run, self.stored, self.has_mail = run, dict(vars(run)), has_mail
        self.is_in_doubt = is_in_doubt or not run.is_free or bool(run.loop_since)
        """Its verdict, or that of a bead, may be about to change."""
        self.steps: list[Step] = []
        """Those that are not stored yet."""
        self._calls: dict[str, list[looping.Step]] = {}
        self._is_afresh = False

    @property
    def has_only_worked(self) -> bool:
        """And perhaps ended or begun a turn. Its beads are fresh, and stay so."""
        return self.run.is_free and not (self.is_in_doubt or self.run.loop_since)

    def take(self, event: wire.Event, at: datetime) -> None:
        if not (happening := _read(event, at)):
            return
        run = self.run
        if kind := _STEP_KINDS.get(happening.move):
            self.steps.append(_step(run, kind, happening, event))
        if kind in _AFRESH:
            run.loop_since, self._calls, self._is_afresh = None, {}, True
        if isinstance(event, wire.ToolEnded):
            self._look_for_loop(self.steps[-1])
            self._note_claims(event, at)
        elif isinstance(event, wire.Nudged):
            run.claims.standing().filter(bead_key__in=event.beads[:MOST_CLAIMS]).update(
                nudged_at=at
            )
        self.move(replace(happening, in_loop=True) if run.loop_since else happening)
        run.active_at = max(run.active_at, at)
        if happening.move in (Move.TOOL_BEGAN, Move.TOOL_ENDED) and not run.loop_since:
            run.worked_at = at
        if self.has_mail and happening.move in _ACTIVITY:
            run.messages.filter(delivered_at__lte=at, acted_at=None).update(acted_at=at)

    def move(self, happening: Happening) -> None:
        was = Standing(*_standing_of(self.run))
        vars(self.run).update(vars(advance(was, happening)))
        if self.run.question_number != was.question_number:
            self.run.messages.queued().filter(kind=Message.Kind.REPLY).update(outdated=True)

    def _look_for_loop(self, step: Step) -> None:
        run, subagent = self.run, step.subagent
        if subagent not in self._calls:
            self._calls[subagent] = [] if self._is_afresh else _stored_calls(run, subagent)
        self._calls[subagent].append(looping.Step(*_call_of(step)))
        if run.loop_since and subagent != run.loop_subagent and self._has_looper_called():
            return
        if subagent != run.loop_subagent:
            run.loop_since = None
        if not (loop := looping.find_loop(self._calls[subagent])):
            run.loop_since = None
            return
        if not run.loop_since:
            run.loop_since, run.loops, run.loop_subagent = step.at, run.loops + 1, subagent
        run.loop_line, run.loop_failure = loop.step.line or loop.step.tool, loop.step.failure
        run.loop_count = loop.times

    def _has_looper_called(self) -> bool:
        stored = self.run.steps.filter(kind=Step.Kind.TOOL).order_by("-pk")[:SUBAGENT_GONE_AFTER]
        latest = [*(step for step in self.steps[::-1] if step.kind == Step.Kind.TOOL), *stored]
        return any(step.subagent == self.run.loop_subagent for step in latest[:SUBAGENT_GONE_AFTER])

    def _note_claims(self, event: wire.ToolEnded, at: datetime) -> None:
        """As they were asked for. The tracker has the last word."""
        if event.failed or not (event.claimed or event.let_go):
            return
        self.is_in_doubt = True
        standing = self.run.claims.standing()
        for key in event.claimed[:MOST_CLAIMS]:
            earlier = standing.filter(bead_key=key)
            is_held = earlier.filter(run__held_beads__key=key).exists()
            if 0 < len(key) <= LONGEST_NAME and not is_held:
                earlier.update(ended_at=at)
                self.run.claims.create(bead_key=key, at=at)
        if event.let_go:
            standing.filter(bead_key__in=event.let_go[:MOST_CLAIMS]).update(ended_at=at)


def save_timelines(timelines: Collection[Timeline]) -> None:
    changed = [
        field.name
        for field in Run._meta.fields
        if any(vars(each.run)[field.attname] != each.stored[field.attname] for each in timelines)
    ]
    save_rows([each.run for each in timelines if changed], changed)
    steps = [step for each in timelines for step in each.steps[-STEPS_KEPT:]]
    append_to_log(steps, keep=STEPS_KEPT, of_each=("run_id",))


def _stored_calls(run: Run, subagent: str) -> list[looping.Step]:
    """Oldest first, since it last began afresh."""
    rows = takewhile(lambda row: row[0] == "tool", _latest_calls([run.pk], subagent))
    return [looping.Step._make(row[1:]) for row in rows][::-1]


@prepared
def _latest_calls(run: Ids, subagent: str) -> QuerySet[Step, Any]:
    steps = Step.objects.filter(Q(kind=Step.Kind.TOOL, subagent=subagent) | Q(kind__in=_AFRESH))
    latest = steps.filter(run__in=run).order_by("-pk")
    return latest.values_list("kind", *looping.Step._fields)[: looping.WINDOW]


def _read(event: wire.Event, at: datetime) -> Happening | None:
    """Long texts are cut, not refused: a refusal would hold up every event behind this one."""
    tool = getattr(event, "tool", "")[:LONGEST_NAME]
    line = getattr(event, "line", "")[: wire.LONGEST_LINE]
    match event:
        case wire.Started():
            return Happening(Move.RESUMED if event.resumed else Move.STARTED, at)
        case wire.Prompted():
            return Happening(Move.FOLLOWED_UP if event.by_person else Move.PROMPTED, at)
        case wire.ToolBegan():
            return Happening(Move.TOOL_BEGAN, at, tool, line)
        case wire.ToolEnded():
            who = event.subagent[:LONGEST_NAME]
            return Happening(Move.TOOL_ENDED, at, tool, line, subagent=who, is_aside=event.is_aside)
        case wire.AskedPermission():
            # What is not shown whole cannot be approved.
            is_whole = (
                len(event.text) <= wire.LONGEST_REQUEST and len(event.request) <= LONGEST_NAME
            )
            text, request = event.text[: wire.LONGEST_REQUEST], event.request if is_whole else ""
            return Happening(Move.PERMISSION, at, tool, text=text, request=request)
        case wire.PermissionLapsed():
            return Happening(Move.LAPSED, at, request=event.request)
        case wire.AskedQuestion():
            return Happening(Move.QUESTION, at, text=event.text[: wire.LONGEST_MESSAGE])
        case wire.TurnEnded():
            text = event.message[-wire.LONGEST_MESSAGE :]
            return Happening(
                Move.TURN_ENDED, at, text=text, asks=event.asks, wakes_itself=event.wakes_itself
            )
        case wire.Nudged():
            return Happening(Move.NUDGED, at, line=", ".join(event.beads)[: wire.LONGEST_LINE])
        case wire.Paused():
            return Happening(Move.PAUSED, at, line=line, error=event.error[:LONGEST_CODE])
        case wire.Exited():
            return Happening(Move.EXITED, at)
        case wire.Died():
            return Happening(Move.DIED, at)
    return None


def _step(run: Run, kind: Step.Kind, happening: Happening, event: wire.Event) -> Step:
    line = happening.line or happening.text.strip().partition("\n")[0] or happening.error
    step = Step(
        run_id=run.pk,
        kind=kind,
        at=happening.at,
        tool=happening.tool,
        line=line[: wire.LONGEST_LINE],
    )
    # A request's name is to a permission step what its input is to a call.
    step.input_hash = happening.request[:LONGEST_CODE]
    if isinstance(event, wire.ToolEnded):
        step.input_hash = event.input_hash[:LONGEST_CODE]
        step.output_hash = event.output_hash[:LONGEST_CODE]
        step.failed, step.failure = event.failed, event.failure[: wire.LONGEST_LINE]
        step.subagent = happening.subagent
    return step
