"""The routes under /api/v1/. Ids are paths, since they hold dots, colons and slashes."""

from django.urls import URLPattern, URLResolver, include, path, re_path

from dashboard.api import (
    agents,
    beads,
    changes,
    escalations,
    messages,
    projects,
    recovery,
    reference,
    sync,
)

escalation_routes = [
    path("", escalations.EscalationView.as_view(), name="api-escalation"),
    path("history/", escalations.HistoryView.as_view(), name="api-escalation-history"),
    path("acknowledge/", escalations.AcknowledgeView.as_view(), name="api-acknowledge"),
    path("snooze/", escalations.SnoozeView.as_view(), name="api-snooze"),
    path("reopen/", escalations.ReopenView.as_view(), name="api-reopen"),
    path("assign/", escalations.AssignView.as_view(), name="api-assign"),
    path("comment/", escalations.CommentView.as_view(), name="api-comment"),
]

project_routes: list[URLPattern | URLResolver] = [
    path("heartbeats/", agents.HeartbeatsView.as_view(), name="api-heartbeats"),
    path("", projects.ProjectView.as_view(), name="api-project"),
    path("escalations/", escalations.EscalationsView.as_view(), name="api-escalations"),
    path("escalations/<int:id>/", include(escalation_routes)),
    path("", include("dashboard.api.gaps.urls")),
    path("", include("dashboard.api.goals.urls")),
    path("beads/", beads.BeadsView.as_view(), name="api-beads"),
    path("beads/<path:key>/", beads.BeadView.as_view(), name="api-bead"),
    path("reassignments/", recovery.ReassignmentsView.as_view(), name="api-reassignments"),
    path("pings/", recovery.PingsView.as_view(), name="api-pings"),
    path("agents/", agents.AgentsView.as_view(), name="api-agents"),
    path("agents/<path:name>/", agents.AgentView.as_view(), name="api-agent"),
    path("messages/", messages.MessagesView.as_view(), name="api-messages"),
    path("messages/collect/", messages.CollectView.as_view(), name="api-messages-collect"),
    path("messages/<int:id>/answer/", messages.AnswerView.as_view(), name="api-message-answer"),
    path("changes/", changes.ChangesView.as_view(), name="api-changes"),
    path("changes/<int:id>/", changes.ChangeView.as_view(), name="api-change"),
    path("changes/<int:id>/cancel/", changes.CancelView.as_view(), name="api-change-cancel"),
    path("changes/<int:id>/retry/", changes.RetryView.as_view(), name="api-change-retry"),
    path("sync/", sync.SyncView.as_view(), name="api-sync"),
    path("sync/outcomes/", sync.OutcomesView.as_view(), name="api-sync-outcomes"),
]

urlpatterns = [
    path("projects/<slug:slug>/", include(project_routes)),
    path("projects/", projects.ProjectsView.as_view(), name="api-projects"),
    path("schema/", reference.schema, name="api-schema"),
    path("docs/", reference.docs, name="api-docs"),
    re_path(r"", reference.unknown, name="api-unknown"),
]
