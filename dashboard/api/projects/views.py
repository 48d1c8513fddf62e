"""The caller's project, and whether what is known of it is current."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.fields import TimeField
from stalework.models import Project, Source


class SourceSerializer(serializers.ModelSerializer[Source]):
    part = serializers.CharField(help_text="The repository, or the kind of item that it yields.")
    format = serializers.CharField(source="key", help_text="Tells sources of one kind apart.")
    synced_at = TimeField(allow_null=True)
    late = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = read_only_fields = (
            "part",
            "format",
            "state",
            "origin",
            "error",
            "synced_at",
            "late",
        )

    def get_late(self, source: Source) -> bool:
        return source.is_late(self.context["now"])


class ProjectSerializer(serializers.ModelSerializer[Project]):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Absent means 0.")
    patrolled_at = TimeField(allow_null=True)
    sources = SourceSerializer(many=True)

    class Meta:
        model = Project
        fields = read_only_fields = (
            "slug", "name", "counts", "patrolled_at", "patrol_error", "sources",
        )  # fmt: skip


class ProjectsView(ProjectAPIView):
    @extend_schema(
        operation_id="list_projects", tags=["projects"], responses=ProjectSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """The project that the token belongs to."""
        projects = Project.objects.prefetch_related("sources")
        if self.caller.token:
            projects = projects.filter(pk=self.caller.token.project_id)
        return self.show_page(ProjectSerializer, projects)


class ProjectView(ProjectAPIView):
    @extend_schema(operation_id="get_project", tags=["projects"], responses=ProjectSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """What has stalled, in counts, and when the patrol and each source were last heard."""
        return self.show(ProjectSerializer, self.project)
