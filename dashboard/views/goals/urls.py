from django.urls import path

from dashboard.views.goals import bulk, lists, views

urlpatterns = [
    path("goals/", lists.GoalList.as_view(), name="goals"),
    path("goals/decide/", bulk.decide_many, name="goals-decide"),
    path("goals/<int:pk>/", views.show, name="goal"),
    path("goals/<int:pk>/decide/", views.decide, name="goal-decide"),
]
