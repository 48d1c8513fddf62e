from django.urls import path

from dashboard.views.gaps import lists, specs, views

urlpatterns = [
    path("gaps/", lists.GapList.as_view(), name="gaps"),
    path("gaps/decide/", views.decide, name="gap-decide"),
    path("gaps/draft/", views.draft, name="gap-draft"),
    path("gaps/<int:pk>/", views.show, name="gap"),
    path("gaps/<int:pk>/review-date/", views.review_date, name="gap-review-date"),
    path("specs/", specs.SpecList.as_view(), name="specs"),
    path("specs/<int:pk>/", specs.show, name="spec"),
    path("specs/<int:pk>/stop/", specs.stop, name="spec-stop"),
    path("specs/<int:pk>/resume/", specs.resume, name="spec-resume"),
    path("known-gaps/", lists.KnownGapList.as_view(), name="known-gaps"),
    path("known-gaps/export.csv", lists.KnownGapExport.as_view(), name="known-gaps-csv"),
    path("known-gaps/export.md", lists.KnownGapMarkdown.as_view(), name="known-gaps-markdown"),
]
