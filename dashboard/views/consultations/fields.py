"""The fields of prompts, advice and guidance."""

from typing import Any

from django import forms

from dashboard.views.fields import Prose
from stalework.consult.items import typed_items

ONE_EACH = "One on each line. Indent the lines that continue one."


def prefilled(field: forms.Field) -> forms.Field:
    """script/panel.js brings a draft back only while the text that it was made from is current."""
    field.widget.attrs["data-prefilled"] = True
    return field


class Items(Prose):
    def __init__(self, label: str, *, rows: int = 2) -> None:
        super().__init__(label, rows=rows, help_text=ONE_EACH)

    def clean(self, value: Any) -> list[str]:
        return typed_items(super().clean(value))
