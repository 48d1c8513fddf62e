from django.urls import path

from dashboard.views.insights import views

urlpatterns = [
    path("insights/", views.show, name="insights"),
]
