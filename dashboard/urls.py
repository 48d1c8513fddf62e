from django.urls import include, path

from stalework.admin import site

urlpatterns = [
    path("", include("dashboard.routes.inbox")),
    path("", include("dashboard.routes.gaps")),
    path("", include("dashboard.routes.goals")),
    path("", include("dashboard.routes.beads")),
    path("", include("dashboard.routes.teams")),
    path("", include("dashboard.routes.alerts")),
    path("", include("dashboard.routes.operations")),
    path("api/v1/", include("dashboard.api.urls")),
    path("admin/", site.urls),
]
