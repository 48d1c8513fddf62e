from django.urls import include, path

from dashboard.views.pulse import pulse
from stalework.admin import site

urlpatterns = [
    path("", include("dashboard.views.agents.urls")),
    path("", include("dashboard.views.alerts.urls")),
    path("", include("dashboard.views.beads.urls")),
    path("", include("dashboard.views.changes.urls")),
    path("", include("dashboard.views.consultations.urls")),
    path("", include("dashboard.views.escalations.urls")),
    path("", include("dashboard.views.gaps.urls")),
    path("", include("dashboard.views.goals.urls")),
    path("", include("dashboard.views.insights.urls")),
    path("", include("dashboard.views.operations.urls")),
    path("", include("dashboard.views.people.urls")),
    path("", include("dashboard.views.projects.urls")),
    path("", include("dashboard.views.runs.urls")),
    path("", include("dashboard.views.sources.urls")),
    path("pulse/", pulse, name="pulse"),
    path("api/v1/", include("dashboard.api.urls")),
    path("admin/", site.urls),
]
