"""Specs and gaps as the API shows them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.fields import TimeField
from stalework.models import Attempt, Change, Gap, KnownGap, Spec
from stalework.queries.gaps import loops
from stalework.repository.preview import preview


class GapAttemptSerializer(serializers.ModelSerializer[Attempt]):
    at = TimeField(allow_null=True)

    class Meta:
        model = Attempt
        fields = ["iteration", "answer", "shortfall", "by", "at"]


class RefinedQuestionSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    attempt = serializers.IntegerField()
    of = serializers.IntegerField()
    previous_answer = serializers.CharField()
    shortfall = serializers.CharField(help_text="Why the previous answer fell short.")
    suggestions = serializers.ListField(child=serializers.CharField(), help_text="What to state.")
    by_model = serializers.BooleanField(help_text="False when they come from a checklist.")


class AcceptanceSerializer(serializers.ModelSerializer[KnownGap]):
    at = TimeField()

    class Meta:
        model = KnownGap
        fields = ["reason", "decision", "iteration", "by", "at", "review_on"]


class StandingDecisionSerializer(serializers.Serializer[Change]):
    change = serializers.IntegerField(source="pk", help_text="Its id under `changes/`.")
    action = serializers.CharField(help_text="`answer`, `accept`, `resolve` or `reopen`.")
    state = serializers.ChoiceField(Change.State.values)
    by = serializers.CharField()
    at = TimeField()
    iteration = serializers.IntegerField(source="payload.iteration", allow_null=True)
    answer = serializers.CharField(source="payload.answer", default="")
    reason = serializers.CharField(source="payload.reason", default="")
    decision = serializers.CharField(source="payload.decision", default="")
    note = serializers.CharField(source="payload.note", default="")
    text = serializers.SerializerMethodField(help_text="What it adds to the spec, as Markdown.")

    def get_text(self, change: Change) -> str:
        index = change.payload["index_path"]
        return "".join(passage.text for passage in preview(change.edit) if passage.path != index)


class GapSerializer(serializers.ModelSerializer[Gap]):
    id = serializers.CharField(source="key")
    spec = serializers.CharField(source="spec.key")
    first_seen_iteration = serializers.IntegerField(source="first_iteration", allow_null=True)
    attempts = GapAttemptSerializer(many=True)
    refined_question = serializers.SerializerMethodField()
    decision = serializers.SerializerMethodField()
    suggestion = serializers.CharField(
        source="proposal.suggestion", allow_null=True, help_text="`resolve`, if that is proposed."
    )
    known_gap = AcceptanceSerializer(source="acceptance", allow_null=True)
    replaced_at = TimeField(allow_null=True, help_text="When its id passed to another question.")

    class Meta:
        model = Gap
        fields = [
            "id", "spec", "question", "priority", "phase", "status", "level", "stale_count",
            "reason", "first_seen_iteration", "references", "why_open", "path", "line", "attempts",
            "refined_question", "decision", "known_gap", "version", "replaced_at", "worktree",
            "suggestion", "evidence",
        ]  # fmt: skip

    @extend_schema_field(RefinedQuestionSerializer(allow_null=True))
    def get_refined_question(self, gap: Gap) -> Any:
        return _shown(RefinedQuestionSerializer, loops.refinement(gap))

    @extend_schema_field(StandingDecisionSerializer(allow_null=True))
    def get_decision(self, gap: Gap) -> Any:
        return _shown(StandingDecisionSerializer, loops.latest_decision(gap))


class SpecSerializer(serializers.ModelSerializer[Spec]):
    id = serializers.CharField(source="key")
    loop_status = serializers.CharField()
    termination_reason = serializers.CharField()
    last_activity_at = TimeField(allow_null=True)
    committed_at = TimeField(allow_null=True, help_text="The last commit of its files.")

    class Meta:
        model = Spec
        fields = [
            "id", "title", "loop_status", "termination_reason", "iteration", "max_iterations",
            "last_activity_at", "committed_at", "version",
        ]  # fmt: skip


class LoopSerializer(serializers.Serializer[loops.Loop]):
    id = serializers.CharField(source="spec.key")
    title = serializers.CharField(source="spec.title")
    loop_status = serializers.CharField(source="spec.loop_status")
    iteration = serializers.IntegerField(source="spec.iteration", allow_null=True)
    max_iterations = serializers.IntegerField(source="spec.max_iterations", allow_null=True)
    last_activity_at = TimeField(source="spec.last_activity_at", allow_null=True)
    version = serializers.IntegerField(source="spec.version")
    terminate = serializers.BooleanField()
    termination_reason = serializers.CharField(source="spec.termination_reason")
    action = serializers.ChoiceField(
        ["continue", "retry", "terminate"],
        help_text="`retry`: a reviewer answered again in this iteration, so try `retry_gaps` anew.",
    )
    stale_gaps = serializers.ListField(source="stale", child=serializers.CharField())
    warning_gaps = serializers.ListField(source="warning", child=serializers.CharField())
    retry_gaps = serializers.ListField(source="to_retry", child=serializers.CharField())
    awaiting_decision = serializers.ListField(
        child=serializers.CharField(), help_text="The gaps that only a person can settle now."
    )
    notices = serializers.ListField(
        child=serializers.CharField(), help_text="What was not taken from your report, and why."
    )
    gaps = GapSerializer(many=True)


def _shown(shape: type[serializers.BaseSerializer[Any]], row: object) -> Any:
    return shape(row).data if row else None
