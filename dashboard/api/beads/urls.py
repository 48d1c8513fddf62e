from django.urls import path

from dashboard.api.beads import decisions, recovery, views

urlpatterns = [
    path("beads/", views.BeadsView.as_view(), name="api-beads"),
    path(
        "beads/<path:key>/decisions/",
        decisions.BeadDecisionsView.as_view(),
        name="api-bead-decisions",
    ),
    path("beads/<path:key>/", views.BeadView.as_view(), name="api-bead"),
    path("reassignments/", recovery.ReassignmentsView.as_view(), name="api-reassignments"),
    path("bead-decisions/", decisions.BeadsDecisionsView.as_view(), name="api-beads-decisions"),
    path("pings/", recovery.PingsView.as_view(), name="api-pings"),
]
