"""Beads, with the actions that the dashboard has for them."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from stalework.admin.entries import VERDICT, EntryAdmin, EntryForm
from stalework.admin.fields import NamesField, spelled_as_known
from stalework.admin.scope import BY_PROJECT, administered, signed_in, start_of
from stalework.admin.site import site
from stalework.bead_actions import ACTIONS
from stalework.forms import BeadActionForm, choose, seen_versions, summarize
from stalework.models import Agent, Bead
from stalework.queries.beads.explanations import bead_query
from stalework.queries.beads.lists import doubt_status, known_statuses
from stalework.repository.beads import read_status
from stalework.rules.durations import parse_duration
from stalework.services.refusals import RefusedError

OFFERED_HOLDERS = 50


class StaleFilter(admin.SimpleListFilter):
    title = "time without an update"
    parameter_name = "stale"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(duration, f"Over {duration}") for duration in ("30m", "1h", "1d", "1w")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if not (text := self.value()):
            return queryset
        try:
            stale = parse_duration(text)
        except ValueError as error:
            raise IncorrectLookupParameters(error) from error
        status = request.GET.get("status") or None
        return bead_query(queryset, stale=stale, status=status, assignee=None, now=timezone.now())


class ExactFilter(admin.SimpleListFilter):
    """Unlike Django's filter on a text field, it does not read every row to list the choices."""

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Bead]) -> QuerySet[Bead]:
        value = self.value()
        if value and "\x00" in value:
            raise IncorrectLookupParameters("PostgreSQL cannot compare text that holds NUL.")
        return queryset if value is None else queryset.filter(**{str(self.parameter_name): value})


class StatusFilter(ExactFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status, status) for status in known_statuses(administered(request))]


class AssigneeFilter(ExactFilter):
    title = parameter_name = "assignee"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        agents = Agent.objects.filter(project__in=administered(request)).order_by("name")
        names = agents.values_list("name", flat=True).distinct()[:OFFERED_HOLDERS]
        return [("", "Nobody"), *((name, name) for name in names)]


class BeadForm(EntryForm):
    priority = forms.IntegerField(
        min_value=0, max_value=4, initial=2, help_text="0 is the highest."
    )
    labels = NamesField(required=False, help_text="Separated by commas.")
    parents = NamesField(required=False, help_text="Ids, separated by commas.")
    blockers = NamesField(required=False, help_text="Ids of the beads that it waits for.")

    def clean_status(self) -> str:
        """A status that the patrol would not know is far likelier a slip than a choice."""
        status = read_status(self.cleaned_data["status"])
        project = self.instance.project if self.instance.pk else self.cleaned_data.get("project")
        if project is None or status == self.instance.status:
            return status
        if doubt := doubt_status(status, project):
            raise forms.ValidationError(doubt)
        return status

    def clean_assignee(self) -> str:
        return spelled_as_known(self, "assignee")


def _action(name: str) -> Any:
    @admin.action(description=ACTIONS[name].of("selected beads"), permissions=["change"])
    def act(page: "BeadAdmin", request: HttpRequest, beads: QuerySet[Bead]) -> HttpResponse | None:
        return page.confirm_and_act(request, beads, name)

    act.__name__ = name
    return act


@admin.register(Bead, site=site)
class BeadAdmin(EntryAdmin):
    form = BeadForm
    actions = [_action(name) for name in ACTIONS]
    list_display = ("key", start_of("title"), "project", "status", "holder", "level", "updated_at")
    list_filter = (BY_PROJECT, "level", StaleFilter, StatusFilter, AssigneeFilter)
    search_fields = ("key", "title", "assignee")
    facts = (
        "title", "status", "assignee", "priority", "issue_type", "created_at", "updated_at",
        "description", "labels", "parents", "blockers",
    )  # fmt: skip
    derived = (
        *VERDICT, "blocked_by", "holds_up", "pending_assignee", "previous_assignee",
        "reassignments", "pinged_at", "lease_expires_at", "defer_until", "ignored_at", "ignored_by",
    )  # fmt: skip

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        """A new holder comes by the action, which records a change and tells both agents."""
        return (*super().get_readonly_fields(request, obj), *(("assignee",) if obj else ()))

    @admin.display(description="assignee", ordering="assignee")
    def holder(self, bead: Bead) -> str:
        if not bead.pending_outcome:
            return bead.assignee
        return f"{bead.assignee or 'nobody'} → {bead.pending_outcome} (pending)"

    def confirm_and_act(
        self, request: HttpRequest, beads: QuerySet[Bead], action: str
    ) -> HttpResponse | None:
        if seen := request.POST.get("seen"):
            beads = self.get_queryset(request).filter(pk__in=seen_versions(seen))
        try:
            chosen = choose(beads)
        except RefusedError as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
            return None
        # The list's own form has neither field.
        confirmed = "seen" in request.POST or "assignee" in request.POST
        data = request.POST if confirmed else None
        form = BeadActionForm(data, action=action, beads=chosen, now=timezone.now())
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": form.title}
        if not (results := form.apply(by=signed_in(request))):
            page = "admin/stalework/bead/confirm.html"
            return TemplateResponse(request, page, context | {"form": form})
        context |= {"results": results, "summary": summarize(results), "doubts": form.doubts}
        return TemplateResponse(request, "admin/stalework/bead/results.html", context)
