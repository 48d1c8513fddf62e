"""The runs on the Agents page: those that need a person first, and those that are over last."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Exists, OuterRef, Q, When

from dashboard.views.lists import Page
from dashboard.views.runs.shown import ShownRun, shown_runs
from stalework.models import Bead
from stalework.models.machines import in_touch
from stalework.models.runs import RunQuerySet
from stalework.rules.run_states import ENDED, State, Wait
from stalework.rules.verdict import earliest

MOST_CURRENT = 100
MOST_ENDED = 25


@dataclass
class Board:
    current: Page[ShownRun]
    ended: Page[ShownRun]

    @property
    def lapses_at(self) -> datetime | None:
        return earliest(*(each.lapses_at for each in self.current))


def board_of(runs: RunQuerySet, now: datetime) -> Board:
    """A run that ended with a bead in hand stays in sight."""
    held = Bead.objects.unfinished().filter(run=OuterRef("pk"))
    is_over = Q(state__in=ENDED) & ~Q(Exists(held))
    runs = runs.select_related("project", "machine__token", "agent")
    # Within a rank the order of starting is kept, so that rows do not jump with every turn.
    current = list(runs.exclude(is_over).order_by(_rank(now), "pk")[: MOST_CURRENT + 1])
    ended = list(runs.filter(is_over).order_by("-state_since", "-pk")[: MOST_ENDED + 1])
    shown = shown_runs([*current, *ended], now)
    return Board(
        _first(shown[: len(current)], MOST_CURRENT), _first(shown[len(current) :], MOST_ENDED)
    )


def _rank(now: datetime) -> Case:
    ranks = (
        Q(waits_for=Wait.PERMISSION),
        Q(waits_for=Wait.ANSWER),
        Q(state__in=ENDED),
        Q(state=State.LOOPING),
        Q(state=State.WAITING),
        Q(state=State.PAUSED),
        Q(state=State.WORKING),
        Q(state=State.READY),
    )
    is_known = in_touch(now, "machine__") | Q(state__in=ENDED)
    places = (When(is_known & rank, then=place) for place, rank in enumerate(ranks))
    return Case(*places, default=len(ranks))


def _first(rows: Sequence[ShownRun], most: int) -> Page[ShownRun]:
    return Page(list(rows[:most]), 1, most, has_next=len(rows) > most)
