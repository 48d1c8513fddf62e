from django.urls import path

from dashboard.api.goals import bulk, loops, views

urlpatterns = [
    path("goals/", views.GoalsView.as_view(), name="api-goals"),
    path("goal-decisions/", bulk.GoalsDecisionsView.as_view(), name="api-goals-decisions"),
    path("goals/<path:key>/attempts/", views.AttemptsView.as_view(), name="api-attempts"),
    path(
        "goals/<path:key>/decisions/", views.GoalDecisionsView.as_view(), name="api-goal-decisions"
    ),
    path("goals/<path:key>/guidance/", views.GuidanceView.as_view(), name="api-guidance"),
    path("goals/<path:key>/", views.GoalView.as_view(), name="api-goal"),
    path("loops/<path:key>/", loops.LoopView.as_view(), name="api-loop"),
]
