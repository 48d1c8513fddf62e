from django.urls import path

from dashboard.api.goals import consultations, views

urlpatterns = [
    path("goals/", views.GoalsView.as_view(), name="api-goals"),
    path("goals/<path:key>/attempts/", views.AttemptsView.as_view(), name="api-attempts"),
    path("goals/<path:key>/consultations/", consultations.AskView.as_view(), name="api-consult"),
    path(
        "goals/<path:key>/decisions/", views.GoalDecisionsView.as_view(), name="api-goal-decisions"
    ),
    path("goals/<path:key>/guidance/", views.GuidanceView.as_view(), name="api-guidance"),
    path("goals/<path:key>/", views.GoalView.as_view(), name="api-goal"),
    path("consultations/", consultations.ConsultationsView.as_view(), name="api-consultations"),
    path(
        "consultations/<int:pk>/", consultations.ConsultationView.as_view(), name="api-consultation"
    ),
    path(
        "consultations/<int:pk>/answer/",
        consultations.AnswerView.as_view(),
        name="api-consultation-answer",
    ),
    path(
        "consultations/<int:pk>/decisions/",
        consultations.ConsultationDecisionsView.as_view(),
        name="api-consultation-decisions",
    ),
]
