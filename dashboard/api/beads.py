"""Beads: the query, and beads that a program enters itself."""

from collections.abc import Iterator
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.bodies import refuse
from dashboard.api.fields import DurationField, KeyField, SeverityField, TimeField
from stalework.models import Bead, Role
from stalework.queries.beads.explanations import bead_query
from stalework.repository.beads import BeadError, bead_from_mapping
from stalework.repository.formats.bd.facts import read_status
from stalework.repository.snapshot import BeadFacts
from stalework.rules.durations import format_duration
from stalework.rules.verdict import Level
from stalework.services.beads.ingest import store_beads

RECORDS = {
    "type": "array",
    "items": {
        "type": "object",
        "description": "A record as `bd export` writes it. Its other keys are read too.",
        "required": ["id", "status", "updated_at"],
        "properties": {
            "id": {"type": "string", "example": "app-1"},
            "title": {"type": "string"},
            "status": {"type": "string", "example": "in_progress"},
            "assignee": {"type": "string"},
            "priority": {"type": "integer", "minimum": 0, "maximum": 4},
            "updated_at": {"type": "string", "format": "date-time"},
        },
    },
}


class BeadSerializer(serializers.ModelSerializer[Bead]):
    id = serializers.CharField(source="key")
    updated_at = TimeField()
    stale_duration = serializers.SerializerMethodField()
    severity = SeverityField()
    gone_at = TimeField(allow_null=True)

    class Meta:
        model = Bead
        fields = read_only_fields = (
            "id", "title", "status", "assignee", "updated_at", "stale_duration",
            "pending_assignee", "priority", "issue_type", "severity", "level", "reason",
            "holds_up", "gone_at", "version",
        )  # fmt: skip

    def get_stale_duration(self, bead: Bead) -> str:
        return format_duration(self.context["now"] - bead.updated_at)


class BeadFilterSerializer(serializers.Serializer[Any]):
    stale = DurationField(default=None, help_text="In progress, and idle for longer than this.")
    status = KeyField(default=None, help_text="With `stale`, it replaces `in_progress`.")
    assignee = KeyField(default=None, allow_blank=True, help_text="Empty for beads with no holder.")

    def validate_status(self, status: str | None) -> str | None:
        return status and read_status(status)


class BeadQuery(BeadFilterSerializer):
    level = serializers.ChoiceField(
        [level.value for level in Level], default=None, help_text="The patrol's last verdict."
    )


class BeadsView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="list_beads", parameters=[BeadQuery], responses=BeadSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        """The query of `stalework list`, longest idle first."""
        query = self.read_query(BeadQuery)
        beads = self.project.beads.defer("description", "comments")
        if level := query.pop("level"):
            beads = beads.filter(level=level)
        return self.show_page(BeadSerializer, bead_query(beads, **query, now=self.now))

    @extend_schema(
        operation_id="store_beads",
        request={"application/json": RECORDS},
        responses=inline_serializer(
            "StoredBeads",
            {"received": serializers.IntegerField(), "changed": serializers.IntegerField()},
        ),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Create or update beads. If one of them is wrong, none is stored."""
        beads = list(_read_beads(request.data))
        changed = store_beads(self.project, beads, now=self.now)
        return Response({"received": len(beads), "changed": changed})


class BeadView(ProjectAPIView):
    @extend_schema(operation_id="get_bead", responses=BeadSerializer)
    def get(self, request: Request, slug: str, key: str) -> Response:
        """One bead. `pending_assignee` is null unless a reassignment is on its way."""
        return self.show(BeadSerializer, self.find(self.project.beads.all(), key=key))


def _read_beads(records: object) -> Iterator[BeadFacts]:
    if not isinstance(records, list):
        refuse((), "Send a JSON list of beads, even for one.")
    for index, record in enumerate(records):
        try:
            yield bead_from_mapping(record)
        except BeadError as error:
            refuse((index, error.field) if error.field else (index,), error.cause)
