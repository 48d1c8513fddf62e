from django.urls import path

from dashboard.views.alerts import channels, deliveries, views

urlpatterns = [
    path("alerts/", views.alert_settings, name="alert-settings"),
    path("alerts/test/", views.send_test, name="alert-test"),
    path("unsubscribe/<str:token>/", views.unsubscribe, name="unsubscribe"),
    path("projects/<slug:slug>/alerts/", channels.project_alerts, name="project-alerts"),
    path("projects/<slug:slug>/alerts/channels/", channels.add, name="channel-add"),
    path("channels/<int:pk>/test/", channels.send_test, name="channel-test"),
    path("channels/<int:pk>/remove/", channels.remove, name="channel-remove"),
    path("deliveries/<int:pk>/send-again/", deliveries.send_again, name="delivery-send-again"),
    path("deliveries/<int:pk>/dismiss/", deliveries.dismiss, name="delivery-dismiss"),
]
