"""A project's members and invitations."""

from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.views.access import fetch, fetch_project, user_of
from dashboard.views.people.forms import InvitationForm
from dashboard.views.people.mail import mail_invitation
from dashboard.views.posting import form_page, posted, refusals, reporting
from dashboard.views.projects.tabs import render_tab, role_needed
from stalework.models import Invitation, Membership, Project, Role
from stalework.models.people import MEMBER_ROLES
from stalework.services.people import accounts, invitations, leaving


@never_cache
@form_page
def members(request: HttpRequest, slug: str) -> HttpResponse:
    project = fetch_project(request, slug, role_needed(request))
    user, now = user_of(request), timezone.now()
    form, invited = InvitationForm(posted(request)), None
    if form.is_valid():
        with refusals(form):
            invitation, link = invitations.invite(project, **form.cleaned_data, by=user, now=now)
            mailed = mail_invitation(invitation, link)
            form = InvitationForm()
            invited = {"email": invitation.email, "link": link, "mailed": mailed}
    memberships = list(project.memberships.select_related("user").order_by("user__email"))
    return render_tab(
        request,
        project,
        "people/members.html",
        form=form,
        invited=invited,
        members=memberships,
        is_member=any(member.user == user for member in memberships),
        invitations=project.invitations.order_by("email"),
        roles=MEMBER_ROLES,
        now=now,
    )


@require_POST
def join(request: HttpRequest, slug: str) -> HttpResponse:
    """For a superuser, who sees every project but gets the alerts only of those they join."""
    project, user = fetch_project(request, slug, Role.ADMIN), user_of(request)
    with reporting(request, f"You are an admin of {project}."):
        accounts.set_role(project, user=user, role=Role.ADMIN, by=user, now=timezone.now())
    return redirect("project-members", slug)


@require_POST
def change_role(request: HttpRequest, pk: int) -> HttpResponse:
    member = fetch(request, Membership.objects.all(), pk, Role.ADMIN)
    role, by, now = request.POST.get("role", ""), user_of(request), timezone.now()
    with reporting(request, f"{member.user} now has the role {role}."):
        accounts.set_role(member.project, user=member.user, role=role, by=by, now=now)
    _tell_of_tokens(request, member, now)
    return redirect("project-members", member.project.slug)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    member, by = fetch(request, Membership.objects.all(), pk, Role.ADMIN), user_of(request)
    now = timezone.now()
    with reporting(request, f"{member.user} is no longer a member of {member.project}."):
        accounts.remove_member(member.project, user=member.user, by=by, now=now)
    _tell_of_tokens(request, member, now)
    if Project.objects.visible_to(by).contains(member.project):
        return redirect("project-members", member.project.slug)
    return redirect("projects")


@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = fetch(request, Invitation.objects.all(), pk, Role.ADMIN)
    with reporting(request, f"The invitation of {invitation.email} is withdrawn."):
        invitations.withdraw(invitation, by=user_of(request), now=timezone.now())
    return redirect("project-members", invitation.project.slug)


def _tell_of_tokens(request: HttpRequest, member: Membership, since: datetime) -> None:
    for notice in leaving.token_notices(member.project, user=member.user, since=since):
        messages.warning(request, notice)
