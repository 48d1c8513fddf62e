from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from dashboard.views.people import members, tokens, views

urlpatterns = [
    path("login/", views.SignIn.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("setup/<key>/", views.setup, name="setup"),
    path("invitation/<key>/", views.invitation, name="invitation"),
    path("password/", views.ChangePassword.as_view(), name="password-change"),
    path("password/reset/", views.reset_password, name="password-reset"),
    path("password/set/<uidb64>/<token>/", views.SetPassword.as_view(), name="password-set"),
    path("projects/<slug:slug>/members/", members.members, name="project-members"),
    path("projects/<slug:slug>/members/join/", members.join, name="project-join"),
    path("members/<int:pk>/role/", members.change_role, name="member-role"),
    path("members/<int:pk>/remove/", members.remove, name="member-remove"),
    path("invitations/<int:pk>/withdraw/", members.withdraw, name="invitation-withdraw"),
    path("projects/<slug:slug>/tokens/", tokens.tokens, name="project-tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="token-revoke"),
]
