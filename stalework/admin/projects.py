"""Projects. Only a superuser decides what the server reads and writes."""

from pathlib import Path
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from stalework.admin.scope import ScopedAdmin, signed_in
from stalework.admin.site import site
from stalework.models import Project
from stalework.services import history
from stalework.services.projects.settings import create_project, new_faults, save_settings, set_path

ON_THE_SERVER = ("path", "write_back")
KEPT = ("file_settings", "created_at", "patrolled_at", "next_patrol_at", "patrol_error")


class ProjectForm(forms.ModelForm[Project]):
    settings = forms.JSONField(
        required=False,
        initial=dict,
        widget=forms.Textarea({"rows": 4, "class": "vLargeTextField"}),
        help_text='Such as {"patrol.stale_threshold": "2h"}. The project\'s page lists them all.',
    )

    def clean_settings(self) -> dict[str, Any]:
        overrides = self.cleaned_data["settings"] or {}
        if not isinstance(overrides, dict):
            raise forms.ValidationError("Enter a JSON object of keys and values.")
        if faults := new_faults(self.instance, overrides):
            raise forms.ValidationError([f"{key}: {fault}" for key, fault in faults.items()])
        return overrides

    def clean_path(self) -> str:
        path: str = self.cleaned_data["path"]
        if path and "path" in self.changed_data and not _is_folder(path):
            raise forms.ValidationError("This is not the full path of a folder on the server.")
        return path


def _is_folder(path: str) -> bool:
    try:
        return Path(path).is_absolute() and Path(path).is_dir()
    except OSError:
        return False


@admin.register(Project, site=site)
class ProjectAdmin(ScopedAdmin):
    allows = ("change",)
    project_field = "pk"
    form = ProjectForm
    list_display = ("slug", "name", "path", "write_back", "patrolled_at")
    list_filter = ("write_back",)
    search_fields = ("slug", "name")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return signed_in(request).is_superuser

    def get_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("slug", "name", *ON_THE_SERVER, "settings", *(KEPT if obj else ()))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        locked = () if signed_in(request).is_superuser else ON_THE_SERVER
        return ("slug", *locked, *KEPT) if obj else locked

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        widgets = {"path": forms.TextInput({"class": "vLargeTextField"})}
        return super().get_form(request, *args, widgets=widgets, **kwargs)

    def view_on_site(self, project: Project) -> str:
        return reverse("project", args=[project.slug])

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        by, now = signed_in(request), timezone.now()
        if not change:
            obj.pk = create_project(slug=obj.slug, name=obj.name, by=by, now=now).pk
        # The services compare with what is stored, and the form has already changed `obj`.
        stored = Project.objects.get(pk=obj.pk)
        if stored.name != obj.name:
            obj.save(update_fields=["name"])
            history.record(stored, "renamed", f"From {stored} to {obj}", by=by, now=now)
        if set(ON_THE_SERVER) & set(form.changed_data):
            set_path(stored, path=obj.path, write=obj.write_back, by=by, now=now)
        save_settings(stored, form.cleaned_data["settings"], by=by, now=now)
