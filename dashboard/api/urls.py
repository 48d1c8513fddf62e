"""The routes under /api/v1/. Ids are paths, since they hold dots, colons and slashes."""

from django.urls import include, path, re_path

from dashboard.api import reference

project_routes = [
    path("", include("dashboard.api.agents.urls")),
    path("", include("dashboard.api.beads.urls")),
    path("", include("dashboard.api.changes.urls")),
    # Before goals, whose ids would take in the `/consultations` that follows one.
    path("", include("dashboard.api.consultations.urls")),
    path("", include("dashboard.api.escalations.urls")),
    path("", include("dashboard.api.gaps.urls")),
    path("", include("dashboard.api.goals.urls")),
    path("", include("dashboard.api.runs.urls")),
    path("", include("dashboard.api.sources.urls")),
]

urlpatterns = [
    path("projects/<slug:slug>/", include(project_routes)),
    path("", include("dashboard.api.projects.urls")),
    path("schema/", reference.schema, name="api-schema"),
    path("docs/", reference.docs, name="api-docs"),
    re_path(r"", reference.unknown, name="api-unknown"),
]
