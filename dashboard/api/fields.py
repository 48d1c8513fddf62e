"""Values that the API reads the way that the commands do."""

from datetime import datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from stalework.repository.snapshot import LONGEST_KEY
from stalework.repository.times import format_time, parse_time
from stalework.rules.durations import format_duration, parse_duration

LONGEST_TEXT = 20_000


class KeyField(serializers.CharField):
    """An id or a name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": LONGEST_KEY} | options)


class TextField(serializers.CharField):
    """Prose that may be left out."""

    def __init__(self, **options: Any) -> None:
        defaults = {"max_length": LONGEST_TEXT, "allow_blank": True, "default": ""}
        super().__init__(**defaults | options)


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
