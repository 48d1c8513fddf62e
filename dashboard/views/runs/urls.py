from django.urls import path

from dashboard.views.runs import views

urlpatterns = [
    path("runs/<int:pk>/", views.show, name="run"),
    path("runs/<int:pk>/parts/", views.parts, name="run-parts"),
    path("runs/<int:pk>/reply/", views.reply, name="run-reply"),
    path("runs/<int:pk>/decide/", views.decide, name="run-decide"),
    path("beads/<int:pk>/start/", views.start, name="bead-start"),
]
