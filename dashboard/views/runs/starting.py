"""What a bead's panel offers for starting a fresh agent on it."""

from datetime import datetime
from typing import Any

from django import forms

from dashboard.views.fields import Prose
from dashboard.views.runs.panel import is_pending
from stalework.forms import LONGEST_NOTE
from stalework.models import Bead, Command
from stalework.queries.runs.reach import forbids


class ResumeForm(forms.Form):
    text = Prose("A message for it", max_length=LONGEST_NOTE)


class StartForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    program = forms.CharField(required=False, max_length=32)
    text = Prose("A note for it", max_length=LONGEST_NOTE)


def start_context(bead: Bead, now: datetime) -> dict[str, Any]:
    if bead.is_finished or bead.gone_at or (bead.run and not bead.run.has_ended):
        return {}
    machines = list(bead.project.machines.select_related("token").order_by("-pk"))
    willing = [each for each in machines if not forbids(each, Command.Action.START)]
    latest = bead.commands.select_related("machine").order_by("pk").last()
    return {
        "start_programs": sorted({name for each in willing for name in each.programs}),
        "start_refused_by": bead.run.machine if bead.run and not willing else None,
        "start_command": latest,
        "is_starting": bool(latest and is_pending(latest, now)),
    }
