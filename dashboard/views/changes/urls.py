from django.urls import path

from dashboard.views.changes import results, views

urlpatterns = [
    path("gaps/changes/", views.ChangeList.as_view(), name="gap-changes"),
    path("changes/<int:pk>/results/", results.follow, name="change-results"),
    path("changes/<int:pk>/cancel/", views.cancel, name="change-cancel"),
    path("changes/<int:pk>/retry/", views.retry, name="change-retry"),
]
