from django.urls import path

from dashboard.views.sources import views

urlpatterns = [
    path("sources/<int:pk>/", views.show, name="source"),
    path("sources/<int:pk>/accept-loss/", views.accept_loss, name="source-accept-loss"),
]
