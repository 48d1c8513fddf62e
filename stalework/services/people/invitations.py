"""Invitations to a project.

Whoever invites may see the link, so it never proves who is holding it: it can create an account
that does not exist yet, but an existing account has to sign in to use it.
"""

import secrets
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from stalework.models import Invitation, Project, User
from stalework.services.history import record
from stalework.services.people import accounts
from stalework.services.people.tokens import account_of, digest
from stalework.services.refusals import RefusedError, lock_project

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(
    project: Project, *, email: str, role: str, by: object, now: datetime
) -> tuple[Invitation, str]:
    """The invitation and its link. An earlier one to the same address stops working."""
    email = accounts.clean_email(email)
    accounts.check_role(role)
    lock_project(project.pk)
    if project.memberships.filter(user__email__iexact=email).exists():
        raise RefusedError(f"{email} is a member already.", field="email")
    project.invitations.filter(email__iexact=email).delete()
    key = secrets.token_urlsafe(32)
    invitation = project.invitations.create(
        email=email,
        role=role,
        digest=digest(key),
        invited_by=str(by),
        inviter=account_of(by),
        expires_at=now + LIFETIME,
    )
    record(project, "invited", f"{email}, as {role}", by=by, now=now)
    return invitation, settings.STALEWORK_BASE_URL + reverse("invitation", args=[key])


def find_invitation(key: str, *, now: datetime) -> Invitation | None:
    usable = Invitation.objects.filter(digest=digest(key), expires_at__gt=now)
    return usable.select_related("project").first()


@transaction.atomic
def withdraw(invitation: Invitation, *, by: object, now: datetime) -> None:
    _use_up(invitation)
    record(invitation.project, "invitation withdrawn", invitation.email, by=by, now=now)


@transaction.atomic
def accept(invitation: Invitation, *, user: User, now: datetime) -> None:
    """Let the signed-in `user` join, if the invitation is theirs."""
    if user != accounts.find_user(invitation.email):
        raise RefusedError(f"This invitation is for {invitation.email}.")
    _use_up(invitation)
    project = invitation.project
    if not project.memberships.filter(user=user).exists():
        accounts.set_role(project, user=user, role=invitation.role, by=user, now=now)


@transaction.atomic
def accept_as_new(invitation: Invitation, *, password: str, now: datetime) -> User:
    """Create the invited account and let it join."""
    if accounts.find_user(invitation.email):
        raise RefusedError(f"{invitation.email} has an account already. Sign in to accept.")
    accounts.check_password(password)
    # Not `add_user`, which would set the password of an account created at this very moment.
    user = User.objects.create_user(invitation.email, password, joined_at=now)
    accept(invitation, user=user, now=now)
    return user


def _use_up(invitation: Invitation) -> None:
    lock_project(invitation.project_id)
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise RefusedError("This invitation was used or withdrawn already.")
