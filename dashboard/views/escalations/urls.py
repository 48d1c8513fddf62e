from django.urls import path

from dashboard.views.escalations import inbox, views

urlpatterns = [
    path("", inbox.Inbox.as_view(), name="inbox"),
    path("escalations/<int:pk>/", inbox.Inbox.as_view(), name="escalation"),
    path("escalations/<int:pk>/controls/", views.controls, name="escalation-controls"),
    path("escalations/<int:pk>/staffing/", inbox.staffing, name="escalation-staffing"),
    path("escalations/group/", inbox.group, name="escalation-group"),
    path("escalations/act/", views.act, name="escalation-act"),
]
