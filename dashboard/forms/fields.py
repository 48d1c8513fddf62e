"""Fields that several forms share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from dashboard.templatetags.stalework import words


class ProseField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Browsers send every line break as CRLF."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


def choices_of(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, words(name)) for name in names]
