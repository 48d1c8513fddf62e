from django.urls import path

from dashboard.api.gaps import views

urlpatterns = [
    path("gaps/", views.GapsView.as_view(), name="api-gaps"),
    path("known-gaps/", views.KnownGapsView.as_view(), name="api-known-gaps"),
    path("specs/", views.SpecsView.as_view(), name="api-specs"),
    path("specs/<str:spec>/", views.SpecView.as_view(), name="api-spec"),
    path("specs/<str:spec>/resume/", views.ResumeView.as_view(), name="api-spec-resume"),
    path(
        "specs/<str:spec>/gaps/<path:key>/decisions/",
        views.DecisionsView.as_view(),
        name="api-gap-decisions",
    ),
]
