from django.urls import path
from django.views.generic import TemplateView

from dashboard.views import escalations, pulse

urlpatterns = [
    path("", TemplateView.as_view(template_name="base.html"), name="inbox"),
    path("escalations/<int:pk>/", TemplateView.as_view(template_name="base.html"), name="escalation"),
    path("escalations/act/", escalations.act, name="escalation-act"),
    path("pulse/", pulse.pulse, name="pulse"),
]
