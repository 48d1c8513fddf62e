import django_filters
from django import forms
from django.db.models import QuerySet

from dashboard.views.fields import choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.forms import LONGEST_NOTE
from stalework.models import Agent
from stalework.models.agents import STATES

SWITCHES = ("person", "backup", "orchestrator")


class ReplyForm(forms.Form):
    text = forms.CharField(
        label="Your message",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 3, "id": "agent-reply"}),
        error_messages={"required": "Write a message first."},
    )
    question_number = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)

    def ask_about(self, agent: Agent) -> None:
        """Carry the question that the page shows, also when it shows a refused reply again."""
        self.initial["question_number"] = agent.open_question_number
        if self.is_bound:
            self.data = dict(self.data.items()) | dict(self.initial)


class AgentFilter(ProjectFilterSet):
    search_fields = ("name", "note")

    state = django_filters.ChoiceFilter(
        label="Last report", choices=STATES, empty_label="Any report"
    )
    switch = django_filters.ChoiceFilter(
        label="Switch",
        choices=choices_of(SWITCHES),
        empty_label="Any switch",
        method="switched_on",
    )

    def switched_on(self, rows: QuerySet[Agent], name: str, switch: str) -> QuerySet[Agent]:
        return rows.filter(**{f"is_{switch}": True})
