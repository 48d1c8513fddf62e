"""What the services wrote down. It can be read and searched here, and never edited."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.urls import reverse

from stalework.admin.scope import BY_PROJECT, ScopedAdmin, start_of
from stalework.admin.site import site
from stalework.models import Change, Consultation, Escalation, Event


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: object, model_admin: object) -> list[tuple[str, str]]:
        kinds = ("gap", "goal", "bead", "spec", "source", "agent")
        return [(kind, kind.capitalize()) for kind in kinds]

    def queryset(self, request: object, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(kind=self.value()) if self.value() else queryset


@admin.register(Escalation, site=site)
class EscalationAdmin(ScopedAdmin):
    list_display = ("subject", "kind", "project", "severity", "state", "reason", "opened_at")
    list_filter = (BY_PROJECT, "state", "severity", KindFilter)
    search_fields = ("subject", "title", "holder", "reason")

    def view_on_site(self, escalation: Escalation) -> str:
        return reverse("escalation", args=[escalation.pk])


@admin.register(Change, site=site)
class ChangeAdmin(ScopedAdmin):
    list_display = ("subject", "kind", "project", "action", "state", "reason", "by", "at")
    list_filter = (BY_PROJECT, "state", KindFilter, "automatic")
    search_fields = ("subject", "action", "by", "reason")


@admin.register(Consultation, site=site)
class ConsultationAdmin(ScopedAdmin):
    list_display = ("__str__", "project", "consultant", "state", "confidence", "requested_at")
    list_filter = (BY_PROJECT, "state")
    list_select_related = ("project", "goal", "gap")
    search_fields = ("goal__key", "gap__key", "requested_by", "reply")

    def view_on_site(self, consultation: Consultation) -> str:
        return reverse("consultation", args=[consultation.pk])


@admin.register(Event, site=site)
class EventAdmin(ScopedAdmin):
    list_display = (
        "at",
        "project",
        "kind",
        "subject",
        "action",
        start_of("text", heading="details", length=120),
        "by",
    )
    list_filter = (BY_PROJECT, KindFilter, "at")
    search_fields = ("subject", "action", "by", "text")
