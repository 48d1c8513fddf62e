from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.views.teams import accounts, members, projects, sources, thresholds, tokens

project_pages = [
    path("", projects.overview, name="project"),
    path("connect/", projects.connect, name="project-connect"),
    path("path/", projects.set_path, name="project-path"),
    path("branch/", projects.set_branch, name="project-branch"),
    path("history/", projects.history, name="project-history"),
    path("settings/", thresholds.edit, name="project-settings"),
    path("settings/preview/", thresholds.preview, name="project-preview"),
    path("members/", members.members, name="project-members"),
    path("members/join/", members.join, name="project-join"),
    path("tokens/", tokens.tokens, name="project-tokens"),
]

urlpatterns = [
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("setup/<key>/", accounts.setup, name="setup"),
    path("invitation/<key>/", accounts.invitation, name="invitation"),
    path("password/", accounts.ChangePassword.as_view(), name="password-change"),
    path("password/reset/", accounts.reset_password, name="password-reset"),
    path("password/set/<uidb64>/<token>/", accounts.SetPassword.as_view(), name="password-set"),
    path("projects/", projects.listing, name="projects"),
    # Not under projects/, where it would hide a project called "new".
    path("new-project/", projects.create, name="project-create"),
    path("projects/<slug:slug>/", include(project_pages)),
    path("members/<int:pk>/role/", members.change_role, name="member-role"),
    path("members/<int:pk>/remove/", members.remove, name="member-remove"),
    path("invitations/<int:pk>/withdraw/", members.withdraw, name="invitation-withdraw"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="token-revoke"),
    path("sources/<int:pk>/", sources.panel, name="source"),
    path("sources/<int:pk>/accept-loss/", sources.accept_loss, name="source-accept-loss"),
]
