"""Values that the API reads the way that the commands do."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from stalework.repository.formats.spec_kit.inline import words
from stalework.repository.snapshot import LONGEST_KEY
from stalework.repository.times import format_time, parse_time
from stalework.rules.durations import format_duration, parse_duration
from stalework.rules.verdict import Severity

LONGEST_TEXT = 20_000


class KeyField(serializers.CharField):
    """An id or a name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": LONGEST_KEY} | options)


class TextField(serializers.CharField):
    """Prose that may be left out."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {"max_length": LONGEST_TEXT, "allow_blank": True, "default": ""}
        super().__init__(**defaults | options)


class WordChoiceField(serializers.ChoiceField):
    """`not-achieved` and `Not achieved` both mean `not_achieved`."""

    default_error_messages = {"invalid_choice": '"{input}" is not one of {choices}.'}

    def to_internal_value(self, data: Any) -> str:
        if data == "" and self.allow_blank:
            return ""
        word = words(data) if isinstance(data, str) else ""
        if word not in self.choices:
            self.fail("invalid_choice", input=str(data)[:50], choices=", ".join(self.choices))
        return word


@extend_schema_field({"type": "string", "example": "1h30m"})
class DurationField(serializers.Field[timedelta, Any, str, Any]):
    def to_internal_value(self, data: Any) -> timedelta:
        try:
            return parse_duration(str(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error

    def to_representation(self, value: timedelta) -> str:
        return format_duration(value)


@extend_schema_field({"type": "string", "format": "date-time"})
class TimeField(serializers.Field[datetime, Any, str, Any]):
    def to_internal_value(self, data: Any) -> datetime:
        try:
            return parse_time(str(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error

    def to_representation(self, value: datetime) -> str:
        return format_time(value)


@extend_schema_field(
    {"type": "string", "description": "A time, or a duration from now.", "example": "45m"}
)
class DeadlineField(serializers.Field[datetime | None, Any, str, Any]):
    """A duration counts from the server's clock, which spares a client whose own is wrong."""

    def to_internal_value(self, data: Any) -> datetime | None:
        if data == "":
            return None
        now: datetime = self.context["now"]
        with suppress(ValueError):
            return now + parse_duration(str(data))
        with suppress(ValueError):
            return parse_time(str(data))
        raise serializers.ValidationError(
            "Give a time such as 2026-01-31T09:00:00Z, or a duration such as 45m."
        )


class SeverityField(serializers.ChoiceField):
    """A word outside, and the number that sorts it inside."""

    def __init__(self, **options: Any) -> None:
        super().__init__([severity.name.lower() for severity in Severity], **options)

    def to_internal_value(self, data: Any) -> Any:
        return Severity[super().to_internal_value(data).upper()]

    def to_representation(self, value: Any) -> str:
        return Severity(value).name.lower()
