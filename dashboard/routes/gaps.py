from django.urls import path

from dashboard.views import changes
from dashboard.views.gaps import consult, panel, specs, tables

urlpatterns = [
    path("gaps/", tables.GapList.as_view(), name="gaps"),
    path("gaps/decide/", panel.decide, name="gap-decide"),
    path("gaps/changes/", tables.ChangeList.as_view(), name="gap-changes"),
    path("gaps/consult/", consult.consult, name="gap-consult"),
    path("gaps/draft/", panel.draft, name="gap-draft"),
    path("gaps/<int:pk>/", panel.show, name="gap"),
    path("gaps/<int:pk>/review-date/", panel.review_date, name="gap-review-date"),
    path("specs/", specs.SpecList.as_view(), name="specs"),
    path("specs/<int:pk>/", specs.show, name="spec"),
    path("specs/<int:pk>/stop/", specs.stop, name="spec-stop"),
    path("specs/<int:pk>/resume/", specs.resume, name="spec-resume"),
    path("known-gaps/", tables.KnownGapList.as_view(), name="known-gaps"),
    path("known-gaps/export.csv", tables.KnownGapExport.as_view(), name="known-gaps-csv"),
    path("known-gaps/export.md", tables.KnownGapMarkdown.as_view(), name="known-gaps-markdown"),
    path("changes/<int:pk>/cancel/", changes.cancel, name="change-cancel"),
    path("changes/<int:pk>/retry/", changes.retry, name="change-retry"),
]
