"""The confirmation of one decision about several goals, which the dashboard and the admin share."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import QuerySet

from stalework.forms import LONGEST_NOTE, seen_versions, versions_of
from stalework.models import Goal
from stalework.rules.verdict import counted
from stalework.services.goals.bulk import MOST_GOALS, GoalResult, decide_goals
from stalework.services.refusals import RefusedError


def choose_goals(goals: QuerySet[Goal]) -> list[Goal]:
    chosen = list(goals.select_related("project").order_by("project_id", "key")[: MOST_GOALS + 1])
    if not 0 < len(chosen) <= MOST_GOALS:
        raise RefusedError(f"Select from 1 to {MOST_GOALS} goals.")
    return chosen


class GoalsForm(forms.Form):
    decision = forms.ChoiceField(
        widget=forms.RadioSelect,
        choices={
            "continue": "Continue: their loops go on as they are",
            "rediscover": "Re-discover: their loops are told to question the goal itself",
            "defer": "Defer: they leave the inbox, unless their loops go on",
            "stop": "Stop: the loops that Stalework runs are ended",
            "resume": "Resume: those that were deferred are watched again",
        },
    )
    note = forms.CharField(
        required=False,
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 2}),
        help_text="Deferring needs one.",
    )
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: Any, *, goals: Sequence[Goal]) -> None:
        initial = {"seen": versions_of(goals)}
        super().__init__(data, initial=initial, label_suffix="", auto_id="goals-%s")
        self.goals, self.title = goals, f"Decide {counted(len(goals), 'goal')}"

    def apply(self, *, by: object, now: datetime) -> list[GoalResult]:
        """One result for each goal, refusals first. None at all if the form has errors."""
        if not self.is_valid():
            return []
        typed = self.cleaned_data
        try:
            results = decide_goals(
                self.goals,
                action=typed["decision"],
                note=typed["note"],
                seen_versions=seen_versions(typed["seen"]),
                by=by,
                now=now,
            )
        except RefusedError as refusal:
            self.add_error(refusal.field, str(refusal))
            return []
        return sorted(results, key=lambda result: result.state != "refused")
