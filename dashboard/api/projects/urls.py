from django.urls import path

from dashboard.api.projects import views

urlpatterns = [
    path("projects/", views.ProjectsView.as_view(), name="api-projects"),
    path("projects/<slug:slug>/", views.ProjectView.as_view(), name="api-project"),
]
