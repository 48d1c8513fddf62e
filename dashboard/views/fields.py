"""The fields that several subjects' forms share."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django import forms

from dashboard.templatetags.stalework import words
from stalework.rules.durations import parse_duration

LONGEST_TEXT = 20_000


class ProseField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers send every line break as CRLF."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


def choices_of(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, words(name)) for name in names]


class DurationField(forms.CharField):
    def clean(self, value: Any) -> timedelta | None:
        text = super().clean(value)
        try:
            return parse_duration(text) if text else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class Prose(ProseField):
    def __init__(self, label: str, *, rows: int = 2, **options: Any) -> None:
        defaults = {"required": False, "max_length": LONGEST_TEXT}
        super().__init__(label=label, widget=forms.Textarea({"rows": rows}), **defaults | options)


class VersionedForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)

    def move_to(self, version: int) -> None:
        """Once the person has been told of a conflict, sending the form again goes through."""
        self.data = {**{name: self.data.get(name) for name in self.fields}, "version": version}
