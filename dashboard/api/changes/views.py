"""Decisions on their way to a source."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.changes.serializers import ChangeQuery, ChangeRecordSerializer
from stalework.services.changes.decisions import cancel_change, retry_change


class ChangesView(ProjectAPIView):
    @extend_schema(
        operation_id="list_changes",
        parameters=[ChangeQuery],
        responses=ChangeRecordSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Changes, newest first. `reason` says why one waits, or was refused."""
        found = self.project.changes.filter(**self.read_query(ChangeQuery))
        return self.show_page(ChangeRecordSerializer, found.order_by("-pk"))


class ChangeView(ProjectAPIView):
    @extend_schema(operation_id="get_change", responses=ChangeRecordSerializer)
    def get(self, request: Request, slug: str, id: int) -> Response:
        """One change."""
        return self.show(ChangeRecordSerializer, self.find(self.project.changes.all(), pk=id))


class CancelView(ProjectAPIView):
    @extend_schema(operation_id="cancel_change", request=None, responses=ChangeRecordSerializer)
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Take back a pending change, and the decision behind it."""
        changes = self.project.changes.all()
        cancel_change(self.find(changes, pk=id), by=self.caller, now=self.now)
        return self.show(ChangeRecordSerializer, self.find(changes, pk=id))


class RetryView(ProjectAPIView):
    @extend_schema(operation_id="retry_change", request=None, responses=ChangeRecordSerializer)
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Offer a refused change to its source again."""
        change = self.find(self.project.changes.all(), pk=id)
        return self.show(ChangeRecordSerializer, retry_change(change, by=self.caller, now=self.now))
