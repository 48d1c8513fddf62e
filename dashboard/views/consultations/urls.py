from django.urls import path

from dashboard.views.consultations import lists, requests, views

urlpatterns = [
    path("consultations/", lists.ConsultationList.as_view(), name="consultations"),
    path("consultations/<int:pk>/", views.show, name="consultation"),
    path("consultations/<int:pk>/answer/", views.answer, name="consultation-answer"),
    path("consultations/<int:pk>/decide/", views.decide, name="consultation-decide"),
    path("goals/<int:pk>/consult/", requests.consult_goal, name="consult-goal"),
    path("gaps/<int:pk>/consult/", requests.consult_gap, name="consult-gap"),
    path("gaps/consult/", requests.consult_gaps, name="gap-consult"),
]
