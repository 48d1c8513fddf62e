from django.urls import path

from dashboard.views import escalations, inbox, insights, pulse

urlpatterns = [
    path("", inbox.Inbox.as_view(), name="inbox"),
    path("escalations/<int:pk>/", inbox.Inbox.as_view(), name="escalation"),
    path("escalations/<int:pk>/controls/", escalations.controls, name="escalation-controls"),
    path("escalations/group/", inbox.group, name="escalation-group"),
    path("escalations/act/", escalations.act, name="escalation-act"),
    path("insights/", insights.page, name="insights"),
    path("pulse/", pulse.pulse, name="pulse"),
]
