"""Form fields and checks for what people type in the admin."""

import math
from datetime import datetime
from typing import Any

import msgspec
from django import forms
from django.core.exceptions import ValidationError

from stalework.queries.agents.newcomers import other_spelling
from stalework.repository.files import clean
from stalework.repository.snapshot import LONGEST_KEY
from stalework.repository.times import parse_time
from stalework.rules.measures import read_measure


def check_time(moment: datetime) -> None:
    """The same range as for a time that is read from a source."""
    try:
        parse_time(moment.isoformat())
    except ValueError as error:
        raise ValidationError(f"The year {moment.year} is out of range. Check the date.") from error


def spelled_as_known(form: forms.BaseForm, field: str) -> str:
    """An agent's name, unless it would make a second agent that differs only in case."""
    name: str = form.cleaned_data[field]
    project = form.cleaned_data.get("project")
    if project and (known := other_spelling(project, name)):
        raise ValidationError(f"{project} has an agent named {known}. Use that spelling.")
    return name


class NamesField(forms.CharField):
    """A list of ids or labels, separated by commas."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        names = [name.strip() for name in super().clean(value).split(",") if name.strip()]
        if any(len(name) > LONGEST_KEY for name in names):
            raise ValidationError(f"Each name can have {LONGEST_KEY} characters at most.")
        return list(dict.fromkeys(names))


class MeasureField(forms.CharField):
    """A number where it reads as one, and otherwise text."""

    def prepare_value(self, value: Any) -> Any:
        return repr(value).removesuffix(".0") if isinstance(value, int | float) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> float | str | None:
        text: str = super().clean(value)
        try:
            number = float(text)
        except ValueError:
            return read_measure(text)
        if not math.isfinite(number):
            raise ValidationError("Enter a finite number, or text.")
        return number


class RecordsField(forms.JSONField):
    """A JSON list of objects, each in the shape that the readers would give it."""

    def __init__(self, shape: type[msgspec.Struct], **kwargs: Any) -> None:
        self.shape, self.keys = shape, ", ".join(shape.__struct_fields__)
        super().__init__(
            required=False,
            initial=list,
            help_text=f"A JSON list of objects with these keys: {self.keys}.",
            widget=forms.Textarea({"rows": 4, "class": "vLargeTextField"}),
            **kwargs,
        )

    def to_python(self, value: Any) -> Any:
        try:
            records = super().to_python(value)
        except (RecursionError, ValueError) as error:
            raise ValidationError("This is nested too deeply, or a number is too long.") from error
        return [] if records is None else records

    def bound_data(self, data: Any, initial: Any) -> Any:
        """Show a mistake as it was typed."""
        return forms.fields.InvalidJSONInput(data or "")

    def clean(self, value: Any) -> list[Any]:
        records = super().clean(value)
        if not isinstance(records, list):
            raise ValidationError("Enter a list: put [ and ] around the objects.")
        return [self._checked(record, number) for number, record in enumerate(records, 1)]

    def _checked(self, record: Any, number: int) -> Any:
        if not isinstance(record, dict):
            raise ValidationError(f"Entry {number} is not an object.")
        record = {key: clean(v) if isinstance(v, str) else v for key, v in record.items()}
        for key in record.keys() - self.shape.__struct_fields__:
            raise ValidationError(f"Entry {number}: {key!r} is not one of {self.keys}.")
        try:
            return msgspec.to_builtins(msgspec.convert(record, self.shape))
        except msgspec.ValidationError as error:
            raise ValidationError(f"Entry {number}: {error}.") from error
