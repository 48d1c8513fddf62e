from django.urls import path

from dashboard.views.goals import lists, views

urlpatterns = [
    path("goals/", lists.GoalList.as_view(), name="goals"),
    path("goals/<int:pk>/", views.show, name="goal"),
    path("goals/<int:pk>/decide/", views.decide, name="goal-decide"),
]
