from collections.abc import Sequence
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from stalework.alerts.channels import TRANSPORTS
from stalework.models import Project, User
from stalework.rules.verdict import Severity

OFF = "off"
LEAST_SEVERITIES = [
    (Severity.LOW.value, "Everything"),
    (Severity.HIGH.value, "Critical and high"),
    (Severity.CRITICAL.value, "Critical only"),
]


@cache
def _time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name)
    return [(name, name.replace("_", " ")) for name in ("UTC", *names)]


class ChoicesForm(forms.Form):
    """Only what differs from the page as it was drawn is saved, so an old page undoes nothing."""

    time_zone = forms.ChoiceField(choices=_time_zones, help_text="For the hour of the summary.")
    daily_summary = forms.BooleanField(
        required=False,
        label="Send me a daily summary",
        help_text="Low-severity items are mailed only in the summary.",
    )

    def __init__(self, data: Any, *, user: User, projects: Sequence[Project]) -> None:
        initial = {"time_zone": user.time_zone, "daily_summary": user.daily_summary}
        super().__init__(data, initial=initial)
        followed = dict(user.memberships.following().values_list("project", "least_severity"))
        self.projects = {f"project-{project.pk}": project for project in projects}
        for name, project in self.projects.items():
            self.fields[name] = forms.ChoiceField(
                label=project.name,
                choices=[*LEAST_SEVERITIES, (OFF, "Nothing")],
                initial=followed.get(project.pk, OFF),
            )
        self.order_fields(list(self.projects))
        for name, field in self.fields.items():
            # A client that does not say what it saw is compared with what is stored.
            field.show_hidden_initial = data is None or self[name].html_initial_name in data

    def chosen(self, name: str) -> Any:
        return self.cleaned_data[name] if name in self.changed_data else self[name].initial

    def least_severities(self) -> dict[int, int | None]:
        changed = self.projects.keys() & self.changed_data
        chosen = {self.projects[name].pk: self.cleaned_data[name] for name in changed}
        return {pk: None if least == OFF else int(least) for pk, least in chosen.items()}


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(choices=[(kind, each.LABEL) for kind, each in TRANSPORTS.items()])
    address = forms.CharField(
        max_length=2000,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="A webhook's URL, or an Apprise URL such as slack://A/B/C. It stays hidden.",
    )
    least_severity = forms.TypedChoiceField(
        label="Send", choices=LEAST_SEVERITIES, coerce=int, initial=Severity.HIGH.value
    )
