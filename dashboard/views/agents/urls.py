from django.urls import path

from dashboard.views.agents import views

urlpatterns = [
    path("agents/", views.AgentList.as_view(), name="agents"),
    path("agents/<int:pk>/", views.show, name="agent"),
    path("agents/<int:pk>/switches/", views.switch, name="agent-switch"),
    path("agents/<int:pk>/reply/", views.reply, name="agent-reply"),
    path("agents/<int:pk>/delete/", views.delete, name="agent-delete"),
]
