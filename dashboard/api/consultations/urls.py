from django.urls import path

from dashboard.api.consultations import views

urlpatterns = [
    path("goals/<path:key>/consultations/", views.AskView.as_view(), name="api-consult"),
    path("consultations/", views.ConsultationsView.as_view(), name="api-consultations"),
    path("consultations/<int:pk>/", views.ConsultationView.as_view(), name="api-consultation"),
    path(
        "consultations/<int:pk>/answer/", views.AnswerView.as_view(), name="api-consultation-answer"
    ),
    path(
        "consultations/<int:pk>/decisions/",
        views.ConsultationDecisionsView.as_view(),
        name="api-consultation-decisions",
    ),
]
