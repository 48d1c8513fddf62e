"""What agents and reviewers send about specs and gaps."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import LONGEST_TEXT, KeyField, TextField, WordChoiceField
from stalework.models import Gap
from stalework.repository.markdown import words
from stalework.repository.report import LARGEST_COUNT
from stalework.repository.snapshot import AttemptFacts
from stalework.rules.verdict import Level
from stalework.services.gaps import decisions
from stalework.services.gaps.reports import GapReport, LoopReport

MOST_GAPS = 2000
MOST_ATTEMPTS = 200


class CountField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=LARGEST_COUNT, **options)


def _text(help_text: str, longest: int = LONGEST_TEXT) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=longest, help_text=help_text
    )


class AnswerReport(serializers.Serializer[Any]):
    """An answer that the loop got. A bare string will do."""

    answer = serializers.CharField(max_length=LONGEST_TEXT)
    iteration = CountField(required=False, allow_null=True)
    shortfall = TextField(help_text="Why it fell short.")

    def to_internal_value(self, data: Any) -> AttemptFacts:
        said = {"answer": data} if isinstance(data, str) else data
        return AttemptFacts(**super().to_internal_value(said))


class GapEntry(serializers.Serializer[Any]):
    """One gap of the queue. A field that is left out keeps its value, except `status`."""

    id = KeyField(help_text="Unique within the spec.")
    question = _text("The open question.")
    priority = WordChoiceField(
        Gap.Priority.values, required=False, help_text="At first `important`."
    )
    status = WordChoiceField(Gap.Status.values, default="pending")
    first_seen_iteration = CountField(
        required=False, allow_null=True, help_text="By default, when it was first reported."
    )
    references = _text("Such as `FR-003, CHK015`.")
    why_open = _text("Why the answers so far fell short.")
    attempts = serializers.ListField(
        child=AnswerReport(), required=False, max_length=MOST_ATTEMPTS, help_text="Oldest first."
    )
    last_answer = _text("The newest answer. It is added to the attempts, unless it is among them.")

    def to_internal_value(self, data: Any) -> GapReport:
        return GapReport(**super().to_internal_value(data))


class SpecReport(serializers.Serializer[Any]):
    iteration = CountField()
    max_iterations = CountField(required=False, allow_null=True, help_text="At first 10.")
    title = _text("The spec's title.", 255)
    loop_status = _text("Such as `clarifying`, `completed` or `terminated`.", 40)
    status = _text("Another name for `loop_status`.", 40)
    termination_reason = _text("Why the loop terminated itself.", 255)
    gaps = serializers.ListField(
        child=GapEntry(),
        required=False,
        max_length=MOST_GAPS,
        help_text="The whole queue. An open gap that is missing from it has gone.",
    )

    def validate(self, attrs: dict[str, Any]) -> LoopReport:
        seen: set[str] = set()
        for gap in attrs.get("gaps", ()):
            if gap.id in seen:
                raise serializers.ValidationError({"gaps": f"The id {gap.id} is listed twice."})
            if (gap.first_seen_iteration or 0) > attrs["iteration"]:
                message = f"The first_seen_iteration of {gap.id} is after the current iteration."
                raise serializers.ValidationError({"gaps": message})
            seen.add(gap.id)
        status = attrs.pop("status", None)
        return LoopReport(
            **attrs | {"loop_status": words(attrs.get("loop_status") or status or "")}
        )


class GapQuery(serializers.Serializer[Any]):
    spec = KeyField(source="spec__key", required=False)
    level = WordChoiceField([level.value for level in Level], required=False)
    status = WordChoiceField(Gap.Status.values, required=False)


class VersionSeen(serializers.Serializer[Any]):
    version = CountField(
        required=False, help_text="The `version` that you saw. If it has moved, the answer is 409."
    )


class GapDecision(VersionSeen):
    action = WordChoiceField(["answer", "accept", "edit", "resolve", "reopen"])
    question = TextField(help_text="The `question` that you saw. If it differs, the answer is 409.")
    answer = TextField(max_length=decisions.LONGEST_TEXT, help_text="Needed by `answer`.")
    reason = TextField(max_length=decisions.LONGEST_TEXT, help_text="Needed by `accept`.")
    decision = TextField(max_length=decisions.LONGEST_TEXT, help_text="Needed by `accept`.")
    review_on = serializers.DateField(
        default=None, allow_null=True, help_text="For `accept`: the day on which the gap reopens."
    )
    note = TextField(
        max_length=decisions.LONGEST_TEXT,
        help_text="Needed by `resolve`; `edit` and `reopen` take one.",
    )
