from django.urls import path

from dashboard.api.changes import views

urlpatterns = [
    path("changes/", views.ChangesView.as_view(), name="api-changes"),
    path("changes/<int:id>/", views.ChangeView.as_view(), name="api-change"),
    path("changes/<int:id>/cancel/", views.CancelView.as_view(), name="api-change-cancel"),
    path("changes/<int:id>/retry/", views.RetryView.as_view(), name="api-change-retry"),
]
