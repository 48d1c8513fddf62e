"""Specs and their gaps. Decisions on a gap are made on the dashboard."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from stalework.admin.entries import VERDICT, EntryAdmin, EntryForm, PartInline
from stalework.admin.scope import BY_PROJECT, start_of
from stalework.admin.site import site
from stalework.models import Attempt, Gap, Spec
from stalework.repository.questions import is_unrelated


@admin.register(Spec, site=site)
class SpecAdmin(EntryAdmin):
    list_display = ("key", "title", "project", "loop_status", "iteration", "last_activity_at")
    list_filter = (BY_PROJECT,)
    search_fields = ("key", "title")
    ordering = ("key", "pk")
    facts = (
        "title", "source_status", "source_termination", "iteration", "max_iterations",
        "last_activity_at",
    )  # fmt: skip
    derived = ("stopped_at", "resumed_at", "committed_at", "spec_path", "index_path")


class AttemptInline(PartInline):
    """An answer that was given stays as it was."""

    model = Attempt
    fields = ("iteration", "answer", "shortfall", "at", "by")
    readonly_fields = ("by",)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class GapForm(EntryForm):
    def clean_question(self) -> str:
        gap, question = self.instance, str(self.cleaned_data["question"])
        if gap.pk and gap.has_ended and is_unrelated(gap.question, question):
            raise ValidationError(
                f"{gap.key} was settled as it stands, and this is another question. "
                "Add it as a new gap, with an id of its own."
            )
        return question

    def clean(self) -> dict[str, Any] | None:
        """Django skips a constraint whose condition names a field that the form lacks."""
        spec, key = self.cleaned_data.get("spec"), self.cleaned_data.get("key")
        if spec and spec.gaps.current().filter(key=key).exists():
            self.add_error("key", f"A gap with this id already exists in {spec}.")
        return super().clean()


@admin.register(Gap, site=site)
class GapAdmin(EntryAdmin):
    form = GapForm
    list_display = (
        "key",
        start_of("question"),
        "spec",
        "project",
        "priority",
        "status",
        "level",
        "stale_count",
    )
    list_filter = (BY_PROJECT, "level", "status", "priority", "phase")
    search_fields = ("key", "question", "spec__key", "references")
    inlines = (AttemptInline,)
    identity = ("spec", "key")
    facts = (
        "question", "priority", "phase", "source_status", "references", "why_open",
        "first_iteration", "phase_iteration", "first_seen_at",
    )  # fmt: skip
    derived = (
        "project",
        "status",
        "stale_count",
        *VERDICT,
        "restarted_at",
        "replaced_at",
        "path",
        "line",
    )

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_foreignkey(db_field, request, **kwargs)
        field.queryset = field.queryset.filter(source=None).select_related("project")
        field.label_from_instance = lambda spec: f"{spec.project} / {spec}"
        field.help_text = "A spec that is read from a repository gets its gaps from there."
        return field

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "source_status":
            # Accepting a gap takes a reason and a decision, which the dashboard asks for.
            kwargs["choices"] = [c for c in Gap.Status.choices if c[0] != Gap.Status.KNOWN_GAP]
        return super().formfield_for_choice_field(db_field, request, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        gap = super().save_form(request, form, change)
        gap.project_id = gap.spec.project_id
        return gap
