"""A project's name, folder, branch and thresholds."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import QueryDict
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import slugify

from dashboard.views.fields import ProseField, choices_of
from stalework.models import Project
from stalework.rules.policy import SETTINGS, Policy, Setting, Written

LONGEST_TEXT = 4000


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput({"autofocus": True}))
    slug = forms.SlugField(
        label="Short name",
        max_length=80,
        required=False,
        help_text="For commands and addresses. Leave it empty to have it made from the name.",
    )

    def clean_slug(self) -> str:
        name = self.cleaned_data.get("name", "")
        slug: str = self.cleaned_data["slug"] or slugify(name)[:80]
        if name and not slug:
            raise forms.ValidationError("Give a short name of Latin letters, digits and hyphens.")
        return slug


class PathForm(forms.Form):
    path = forms.CharField(
        label="Folder on the server",
        required=False,
        max_length=4096,
        help_text="The full path of a checkout. Empty it to stop reading from the server.",
    )
    write = forms.BooleanField(label="Write decisions back to this checkout", required=False)


class BranchForm(forms.Form):
    branch = forms.CharField(
        required=False,
        max_length=255,
        help_text="Only a checkout on this branch can mark items as gone.",
    )


class DeleteForm(forms.Form):
    slug = forms.CharField(label="Type its short name to confirm")

    def __init__(self, data: QueryDict | None, *, project: Project) -> None:
        super().__init__(data)
        self.project = project

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.project.slug:
            raise forms.ValidationError(f"Nothing was deleted. Type {self.project.slug} exactly.")
        return self.project.slug


class ThresholdForm(forms.Form):
    """A field for every key of the policy."""

    # Only what differs from the page as it was drawn is saved, so that two admins who edit
    # different keys do not undo each other.
    seen = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: QueryDict | None, *, project: Project, editable: bool) -> None:
        self.project = project
        self.current = {key: setting.written(project.policy) for key, setting in SETTINGS.items()}
        super().__init__(data, initial={"seen": self.current})
        for key, setting in SETTINGS.items():
            field = self.fields[key] = _field(setting)
            field.label, field.required = setting.meaning, False
            field.help_text = format_html(
                "<code>{}</code> · default: {}", key, _in_words(setting.written(Policy()))
            )
            field.initial = _typed(setting, self.current[key])
            field.disabled = not editable or key in project.file_settings
            field.widget.attrs |= {
                "hx-get": f"{reverse('project-preview', args=[project.slug])}?key={key}",
                "hx-include": f"[name='{key}']",
                "hx-trigger": "input delay:400ms",
                "hx-target": "next [data-preview]",
                "hx-sync": "this:replace",
            }

    def clean(self) -> dict[str, Any]:
        for key, setting in SETTINGS.items():
            if key in self.cleaned_data:
                typed = self.cleaned_data[key]
                try:
                    policy = Policy().overridden({} if typed == "" else {key: typed})
                except ValueError as error:
                    self.add_error(key, str(error))
                else:
                    self.cleaned_data[key] = setting.written(policy)
        return self.cleaned_data

    def typed(self, key: str) -> object:
        """One field's value, whatever is wrong with the others."""
        field = self.fields[key]
        return field.to_python(self[key].data)

    def overrides(self) -> dict[str, object]:
        """The project's settings with this form's changes. A default is not stored."""
        seen = self.cleaned_data["seen"]
        seen = seen if isinstance(seen, dict) else self.current
        overrides = dict(self.project.settings)
        for key, setting in SETTINGS.items():
            value = self.cleaned_data[key]
            if self.fields[key].disabled or value == seen.get(key):
                continue
            overrides[key] = value
            if value == setting.written(Policy()):
                del overrides[key]
        return overrides

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "block": setting.block,
                "field": self[key],
                "is_locked": key in self.project.file_settings,
            }
            for key, setting in SETTINGS.items()
        ]


def _field(setting: Setting) -> forms.Field:
    if isinstance(setting.default, bool):
        return forms.BooleanField()
    if setting.choices:
        choices = choices_of(setting.choices)
        return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
    if isinstance(setting.default, str):
        return ProseField(max_length=LONGEST_TEXT, widget=forms.Textarea({"rows": 3}))
    attrs = {"autocomplete": "off"}
    if isinstance(setting.default, timedelta | int):
        attrs["placeholder"] = str(setting.written(Policy()))
    return forms.CharField(max_length=LONGEST_TEXT, widget=forms.TextInput(attrs))


def _typed(setting: Setting, value: Written) -> Written:
    return ", ".join(value) if isinstance(value, list) and not setting.choices else value


def _in_words(value: Written) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return "all" if value else "none"
    return str(value) or "none"
