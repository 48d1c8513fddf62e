from django.urls import path

from dashboard.views.beads import actions, lists, views

urlpatterns = [
    path("beads/", lists.BeadList.as_view(), name="beads"),
    path("beads/abandoned/", lists.AbandonedBeads.as_view(), name="abandoned-beads"),
    path("beads/reassign/", actions.act, name="reassign"),
    path("beads/<int:pk>/", views.show, name="bead"),
]
