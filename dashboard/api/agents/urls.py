from django.urls import path

from dashboard.api.agents import mailbox, views

urlpatterns = [
    path("heartbeats/", views.HeartbeatsView.as_view(), name="api-heartbeats"),
    path("agents/", views.AgentsView.as_view(), name="api-agents"),
    path("agents/<path:name>/", views.AgentView.as_view(), name="api-agent"),
    path("messages/", mailbox.MessagesView.as_view(), name="api-messages"),
    path("messages/collect/", mailbox.CollectView.as_view(), name="api-messages-collect"),
    path("messages/<int:id>/answer/", mailbox.AnswerView.as_view(), name="api-message-answer"),
]
