"""Values that the API reads the way that the commands do."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from stalework.models.watched import Watched
from stalework.repository.markdown import words
from stalework.repository.snapshot import LONGEST_KEY
from stalework.repository.times import format_time, parse_time
from stalework.rules.durations import format_duration, parse_duration
from stalework.rules.goals import Measure
from stalework.rules.measures import read_measure
from stalework.rules.verdict import Severity

LONGEST_TEXT = 20_000
LONGEST_MEASURE = 255
MOST_ITERATIONS = 1_000_000


class KeyField(serializers.CharField):
    """An id or a name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": LONGEST_KEY} | options)


class TextField(serializers.CharField):
    """Prose that may be left out."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {"max_length": LONGEST_TEXT, "allow_blank": True, "default": ""}
        super().__init__(**defaults | options)


class VersionsField(serializers.DictField):
    def __init__(self) -> None:
        super().__init__(
            child=serializers.IntegerField(min_value=0),
            default=dict,
            help_text="By id, the `version` that you saw. One that changed since is refused.",
        )

    @staticmethod
    def by_key(items: Iterable[Watched], versions: Mapping[str, int]) -> dict[int, int]:
        """By primary key, as services take them."""
        return {item.pk: versions[item.key] for item in items if item.key in versions}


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


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class MeasureField(serializers.Field[Measure | None, Any, Measure, Any]):
    """A number, also one that a shell sent as text or with a unit, or any other short text."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True} | options)

    def to_internal_value(self, data: Any) -> Measure | None:
        if isinstance(data, bool):
            return str(data).lower()
        if not isinstance(data, int | float | str) or len(str(data)) > LONGEST_MEASURE:
            message = f"Give a number, or text of at most {LONGEST_MEASURE} characters."
            raise serializers.ValidationError(message)
        try:
            number = float(data)
        except ValueError:
            measure = read_measure(str(data).strip())
            return _plain(measure) if isinstance(measure, float) else measure
        if not math.isfinite(number):
            raise serializers.ValidationError("The number must be finite.")
        return _plain(number)

    def to_representation(self, value: Measure | None) -> Any:
        return _plain(value) if isinstance(value, float) else value


def _plain(number: float) -> float:
    """9 and not 9.0, which a shell could not compare."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


class IterationField(serializers.IntegerField):
    def __init__(self, least: int = 0, **options: Any) -> None:
        super().__init__(min_value=least, max_value=MOST_ITERATIONS, **options)
