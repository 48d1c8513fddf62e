"""Draws every form in the site's style."""

from pathlib import Path
from typing import Any

import django.forms
from django.conf import settings
from django.forms import BoundField, Widget
from django.forms.renderers import DjangoTemplates
from django.template.backends.django import DjangoTemplates as Backend
from django.utils.functional import cached_property


class UncutField(BoundField):
    def build_widget_attrs(self, attrs: dict[str, Any], widget: Widget | None = None) -> Any:
        """A browser cuts pasted text at `maxlength` without a word. The field's error tells."""
        return {**super().build_widget_attrs(attrs, widget), "maxlength": False}


class FormRenderer(DjangoTemplates):
    bound_field_class = UncutField
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"

    @cached_property
    def engine(self) -> Backend:
        """Django's widgets, with the site's templates beside them."""
        widgets = Path(django.forms.__file__).parent / "templates"
        folders = [*settings.TEMPLATES[0]["DIRS"], widgets]
        return Backend({"APP_DIRS": True, "DIRS": folders, "NAME": "forms", "OPTIONS": {}})
