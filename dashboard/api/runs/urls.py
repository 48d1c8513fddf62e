from django.urls import path

from dashboard.api.runs import machines, views

urlpatterns = [
    path("machines/", machines.MachinesView.as_view(), name="api-machines"),
    path("machines/own/", machines.OwnMachineView.as_view(), name="api-own-machine"),
    path("machines/exchange/", machines.ExchangeView.as_view(), name="api-exchange"),
    path("runs/", views.RunsView.as_view(), name="api-runs"),
    path("runs/<path:id>/decisions/", views.RunDecisionsView.as_view(), name="api-run-decisions"),
    path("runs/<path:id>/", views.RunView.as_view(), name="api-run"),
]
