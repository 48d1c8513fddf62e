"""Beads: the query, and beads that a program enters itself."""

from collections.abc import Iterator

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.beads.serializers import RECORDS, BeadQuery, BeadSerializer
from dashboard.api.bodies import refuse
from stalework.models import Role
from stalework.queries.beads.explanations import bead_query
from stalework.queries.beads.lists import doubt_status
from stalework.repository.beads import BeadError, bead_from_mapping
from stalework.repository.snapshot import BeadFacts
from stalework.services.beads.ingest import store_beads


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
            {
                "received": serializers.IntegerField(),
                "changed": serializers.IntegerField(),
                "warnings": serializers.ListField(child=serializers.CharField(), required=False),
            },
        ),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Create or update beads. If one of them is wrong, none is stored."""
        beads = list(_read_beads(request.data))
        changed = store_beads(self.project, beads, now=self.now)
        statuses = sorted({bead.status for bead in beads if bead.is_work})
        doubts = [doubt for each in statuses if (doubt := doubt_status(each, self.project))]
        counts = {"received": len(beads), "changed": changed}
        return Response({**counts, "warnings": doubts} if doubts else counts)


class BeadView(ProjectAPIView):
    @extend_schema(operation_id="get_bead", responses=BeadSerializer)
    def get(self, request: Request, slug: str, key: str) -> Response:
        """One bead. `pending_assignee` is null unless a change is on its way."""
        return self.show(BeadSerializer, self.find(self.project.beads.all(), key=key))


def _read_beads(records: object) -> Iterator[BeadFacts]:
    if not isinstance(records, list):
        refuse((), "Send a JSON list of beads, even for one.")
    for index, record in enumerate(records):
        try:
            yield bead_from_mapping(record)
        except BeadError as error:
            refuse((index, error.field) if error.field else (index,), error.cause)
