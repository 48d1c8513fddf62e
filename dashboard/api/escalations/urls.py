from django.urls import path

from dashboard.api.escalations import views

urlpatterns = [
    path("escalations/", views.EscalationsView.as_view(), name="api-escalations"),
    path("escalations/<int:id>/", views.EscalationView.as_view(), name="api-escalation"),
    path(
        "escalations/<int:id>/history/", views.HistoryView.as_view(), name="api-escalation-history"
    ),
    path(
        "escalations/<int:id>/acknowledge/", views.AcknowledgeView.as_view(), name="api-acknowledge"
    ),
    path("escalations/<int:id>/snooze/", views.SnoozeView.as_view(), name="api-snooze"),
    path("escalations/<int:id>/reopen/", views.ReopenView.as_view(), name="api-reopen"),
    path("escalations/<int:id>/assign/", views.AssignView.as_view(), name="api-assign"),
    path("escalations/<int:id>/comment/", views.CommentView.as_view(), name="api-comment"),
]
