from django.urls import path

from dashboard.views.projects import replays, thresholds, views

urlpatterns = [
    path("projects/", views.listing, name="projects"),
    # Not under projects/, where it would hide a project called "new".
    path("new-project/", views.create, name="project-create"),
    path("projects/<slug:slug>/", views.overview, name="project"),
    path("projects/<slug:slug>/connect/", views.connect, name="project-connect"),
    path("projects/<slug:slug>/path/", views.set_path, name="project-path"),
    path("projects/<slug:slug>/branch/", views.set_branch, name="project-branch"),
    path("projects/<slug:slug>/delete/", views.delete, name="project-delete"),
    path("projects/<slug:slug>/history/", views.history, name="project-history"),
    path("projects/<slug:slug>/settings/", thresholds.edit, name="project-settings"),
    path("projects/<slug:slug>/settings/preview/", thresholds.preview, name="project-preview"),
    path("projects/<slug:slug>/replay/", replays.again, name="project-replay"),
    path("projects/<slug:slug>/replay/apply/", replays.apply, name="project-replay-apply"),
]
