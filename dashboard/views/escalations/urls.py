from django.urls import path

from dashboard.views.escalations import accepting, backlog, groups, inbox, recap, views

urlpatterns = [
    path("", inbox.Inbox.as_view(), name="inbox"),
    path("escalations/<int:pk>/", inbox.Inbox.as_view(), name="escalation"),
    path("escalations/<int:pk>/controls/", views.controls, name="escalation-controls"),
    path("escalations/<int:pk>/staffing/", inbox.staffing, name="escalation-staffing"),
    path("escalations/group/", groups.group, name="escalation-group"),
    path("escalations/act/", views.act, name="escalation-act"),
    path("escalations/accept/", accepting.accept, name="escalation-accept"),
    path("projects/<slug:slug>/incidents/<slug:key>/wake/", groups.wake, name="incident-wake"),
    path("backlog/", backlog.Backlog.as_view(), name="backlog"),
    path("recap/", recap.recap, name="recap"),
    path("recap/looked/", recap.looked, name="recap-looked"),
]
