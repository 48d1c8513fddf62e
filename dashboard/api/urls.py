from django.urls import include, path

project_routes = [
    path("", include("dashboard.api.gaps.urls")),
    path("", include("dashboard.api.goals.urls")),
]

urlpatterns = [
    path("projects/<slug:slug>/", include(project_routes)),
]
