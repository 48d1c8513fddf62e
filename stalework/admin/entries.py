"""What the admins of specs, gaps, goals and beads share."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from stalework.admin.scope import TIMES, ScopedAdmin, signed_in
from stalework.services import entry
from stalework.services.refusals import ConflictError, lock_unchanged

SHORT_TEXT: Any = {
    models.TextField: {"widget": forms.Textarea({"rows": 2, "class": "vLargeTextField"})}
}
VERDICT = ("level", "reason", "stalled_since", "due_at")


class EntryForm(forms.ModelForm[Any]):
    seen_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen_version"] = self.instance.version
        # A loop may report while the page is open. Comparing with what the page showed means that
        # only the fields which the person edited are saved.
        for name, field in self.fields.items():
            field.show_hidden_initial = bool(self.instance.pk) and name != "seen_version"

    def clean(self) -> dict[str, Any] | None:
        if self.instance.pk:
            try:
                lock_unchanged(self.instance, self.cleaned_data.get("seen_version"))
            except ConflictError as conflict:
                raise forms.ValidationError(f"{conflict} Reload the page to see it.") from conflict
        return super().clean()


class EntryAdmin(ScopedAdmin):
    """An item without a source can be edited. One that was read from a source cannot."""

    allows = ("add",)
    form = EntryForm
    formfield_overrides = SHORT_TEXT | TIMES
    identity: tuple[str, ...] = ("project", "key")
    """Chosen once."""
    facts: tuple[str, ...]
    derived: tuple[str, ...]
    """Kept by Stalework."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request) and (obj is None or obj.source_id is None)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        facts = (*self.identity, *self.facts)
        if obj is None:
            return [(None, {"fields": facts})]
        if obj.source_id is None:
            first: dict[str, Any] = {"fields": (*facts, "seen_version")}
        else:
            first = {"fields": facts, "description": "The repository owns these. Edit them there."}
        return [(None, first), ("Kept by Stalework", {"fields": self._derived})]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return (*self.identity, *self._derived) if obj else ()

    @property
    def _derived(self) -> tuple[str, ...]:
        return (*self.derived, "read_from", "gone_at")

    def read_from(self, item: entry.Entry) -> str:
        return item.source.origin if item.source else "Entered here, or through the API"

    def view_on_site(self, item: entry.Entry) -> str:
        return reverse(item.kind, args=[item.pk])

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """The item is saved with its inlines, in one call to the service."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        parts = [part for formset in formsets for part in formset.save(commit=False)]
        entry.enter(
            form.instance,
            changed=[name for name in form.changed_data if name in self.facts],
            parts=parts,
            dropped=[part for formset in formsets for part in formset.deleted_objects],
            seen_version=form.cleaned_data.get("seen_version"),
            by=signed_in(request),
            now=timezone.now(),
        )

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        entry.remove(obj, by=signed_in(request), now=timezone.now())


class PartInline(admin.TabularInline[Any, Any]):
    """Rows of an item, which whoever may edit the item can add to."""

    formfield_overrides = SHORT_TEXT | TIMES
    extra = 1

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None or obj.source_id is None

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_add_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)
