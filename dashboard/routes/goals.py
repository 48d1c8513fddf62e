from django.urls import path

from dashboard.views.goals import consultations, goals, lists

urlpatterns = [
    path("goals/", lists.GoalList.as_view(), name="goals"),
    path("goals/<int:pk>/", goals.show, name="goal"),
    path("goals/<int:pk>/decide/", goals.decide, name="goal-decide"),
    path("goals/<int:pk>/consult/", consultations.consult_goal, name="consult-goal"),
    path("gaps/<int:pk>/consult/", consultations.consult_gap, name="consult-gap"),
    path("consultations/", lists.ConsultationList.as_view(), name="consultations"),
    path("consultations/<int:pk>/", consultations.show, name="consultation"),
    path("consultations/<int:pk>/answer/", consultations.answer, name="consultation-answer"),
    path("consultations/<int:pk>/decide/", consultations.decide, name="consultation-decide"),
]
