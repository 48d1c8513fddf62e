from django.urls import path

from dashboard.views import agents, bead_actions, bead_list, bead_panel

urlpatterns = [
    path("beads/", bead_list.BeadList.as_view(), name="beads"),
    path("beads/abandoned/", bead_list.AbandonedBeads.as_view(), name="abandoned-beads"),
    path("beads/reassign/", bead_actions.act, name="reassign"),
    path("beads/<int:pk>/", bead_panel.show, name="bead"),
    path("agents/", agents.AgentList.as_view(), name="agents"),
    path("agents/<int:pk>/", agents.show, name="agent"),
    path("agents/<int:pk>/switches/", agents.switch, name="agent-switch"),
    path("agents/<int:pk>/reply/", agents.reply, name="agent-reply"),
]
