from datetime import datetime

import django_filters
from django import forms
from django.db.models import QuerySet

from dashboard.views.fields import choices_of
from dashboard.views.lists import ProjectFilterSet, matching
from stalework.connect.programs import PROGRAMS
from stalework.forms import LONGEST_NOTE
from stalework.models import Agent, Run
from stalework.models.runs import RunQuerySet
from stalework.rules.run_states import State

SWITCHES = ("person", "backup", "orchestrator")
UNKNOWN = "unknown"
RUN_FIELDS = (
    *("agent__name", "machine__name", "session", "folder", "branch"),
    *("line", "question", "claims__bead_key"),
)


class ReplyForm(forms.Form):
    text = forms.CharField(
        label="Your message",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 3, "id": "agent-reply"}),
        error_messages={"required": "Write a message first."},
    )
    question_number = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)

    def ask_about(self, asker: Agent | Run) -> None:
        """Carry the question that the page shows, also when it shows a refused reply again."""
        self.initial["question_number"] = asker.open_question_number
        if self.is_bound:
            self.data = dict(self.data.items()) | dict(self.initial)


class AgentFilter(ProjectFilterSet):
    """It narrows the agents that send heartbeats, and `runs` narrows the board above them."""

    search_fields = ("name", "note")

    state = django_filters.ChoiceFilter(
        label="State", choices=choices_of([*State, UNKNOWN]), empty_label="Any state"
    )
    program = django_filters.ChoiceFilter(
        label="Program",
        choices=[(program.name, program.label) for program in PROGRAMS],
        empty_label="Any program",
        method="hooked",
    )
    switch = django_filters.ChoiceFilter(
        label="Switch",
        choices=choices_of(SWITCHES),
        empty_label="Any switch",
        method="switched_on",
    )

    def hooked(self, rows: QuerySet[Agent], name: str, program: str) -> QuerySet[Agent]:
        """A heartbeat names no program."""
        return rows.none()

    def switched_on(self, rows: QuerySet[Agent], name: str, switch: str) -> QuerySet[Agent]:
        return rows.filter(**{f"is_{switch}": True})

    def runs(self, now: datetime) -> RunQuerySet:
        if not self.is_valid():
            return Run.objects.none()
        asked = self.form.cleaned_data
        projects = [each for slug, each in self.projects.items() if asked["project"] in ("", slug)]
        runs = Run.objects.filter(project__in=projects)
        if asked["q"]:
            runs = runs.filter(pk__in=matching(runs, asked["q"], RUN_FIELDS).values("pk"))
        if asked["program"]:
            runs = runs.filter(program=asked["program"])
        if asked["switch"]:
            runs = runs.filter(**{f"agent__is_{asked['switch']}": True})
        if asked["state"] == UNKNOWN:
            return runs.exclude(pk__in=runs.known(now))
        return runs.known(now).filter(state=asked["state"]) if asked["state"] else runs
