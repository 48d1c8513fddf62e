from django.urls import path

from dashboard.api.sources import views

urlpatterns = [
    path("sync/", views.SyncView.as_view(), name="api-sync"),
    path("sync/outcomes/", views.OutcomesView.as_view(), name="api-sync-outcomes"),
    path("sync/replay/", views.ReplayView.as_view(), name="api-sync-replay"),
]
