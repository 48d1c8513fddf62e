"""Agents. Only the three switches can be set; the rest is what they reported."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from stalework.admin.fields import spelled_as_known
from stalework.admin.scope import BY_PROJECT, ScopedAdmin, signed_in
from stalework.admin.site import site
from stalework.models import Agent
from stalework.services.agents.decisions import delete_agent, set_switches

SWITCHES = ("is_person", "is_backup", "is_orchestrator")
REPORTED = (
    "state", "heartbeat_at", "paused_until", "bead_key", "note", "branch", "unpushed",
    "left_question", "probe", "probe_error", "probed_at",
)  # fmt: skip


class AgentForm(forms.ModelForm[Agent]):
    def clean_name(self) -> str:
        return spelled_as_known(self, "name")


@admin.register(Agent, site=site)
class AgentAdmin(ScopedAdmin):
    allows = ("add", "change", "delete")
    form = AgentForm
    list_display = ("name", "project", "state", "heartbeat_at", "probe", *SWITCHES)
    list_filter = (BY_PROJECT, "state", *SWITCHES)
    search_fields = ("name", "note")
    ordering = ("name", "pk")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("project", "name", *SWITCHES, *(REPORTED if obj else ()))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("project", "name", *REPORTED) if obj else ()

    def view_on_site(self, agent: Agent) -> str:
        return reverse("agent", args=[agent.pk])

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        if not change:
            obj.pk = Agent.objects.create(project=obj.project, name=obj.name).pk
        switches = {name: getattr(obj, name) for name in SWITCHES if name in form.changed_data}
        stored = Agent.objects.get(pk=obj.pk)
        set_switches(stored, by=signed_in(request), now=timezone.now(), **switches)

    def delete_model(self, request: HttpRequest, obj: Agent) -> None:
        delete_agent(obj, by=signed_in(request), now=timezone.now())
