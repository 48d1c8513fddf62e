"""Accounts, and their roles in projects."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from stalework.locks import exclusive
from stalework.models import Membership, Project, Role, User
from stalework.models.people import MEMBER_ROLES
from stalework.services.history import record, touch
from stalework.services.people.leaving import take_back_access
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import request_patrol

LONGEST_EMAIL = 254
SETUP_LIFETIME = timedelta(days=7)
_SETUP_SALT = "stalework.first-admin"


def clean_email(email: str) -> str:
    email = email.strip()
    try:
        validate_email(email if len(email) <= LONGEST_EMAIL else "")
    except ValidationError:
        raise RefusedError(f"{email!r} is not an email address.", field="email") from None
    return User.objects.normalize_email(email)


def check_role(role: str) -> None:
    roles = dict(MEMBER_ROLES)
    if role not in roles:
        raise RefusedError(f"{role!r} is not one of {', '.join(roles)}.", field="role")


def check_password(password: str) -> None:
    try:
        validate_password(password)
    except ValidationError as error:
        raise RefusedError(" ".join(error.messages), field="password") from None


def find_user(email: str) -> User | None:
    return User.objects.filter(email__iexact=email.strip()).first()


@transaction.atomic
def add_user(
    email: str,
    *,
    password: str | None = None,
    project: Project | None = None,
    role: str = Role.REVIEWER,
    superuser: bool = False,
    by: object,
    now: datetime,
) -> User:
    """Create the account, or change what is given of the one that exists."""
    email = clean_email(email)
    user = find_user(email) or User.objects.create_user(email, joined_at=now)
    if password is not None:
        check_password(password)
        user.set_password(password)
    user.is_superuser |= superuser
    user.save(update_fields=["password", "is_superuser"])
    if project:
        set_role(project, user=user, role=role, by=by, now=now)
    return user


@transaction.atomic
def set_role(project: Project, *, user: User, role: str, by: object, now: datetime) -> Membership:
    """Make `user` a member with this role. Those who can decide get alerts by default."""
    check_role(role)
    lock_project(project.pk)
    member = project.memberships.filter(user=user).first() or Membership(project=project, user=user)
    before = member.role
    if before == role:
        return member
    _keep_an_admin(member)
    if before in ("", Role.VIEWER):
        member.alerts = role != Role.VIEWER and not member.unsubscribed
    elif role == Role.VIEWER:
        member.alerts, member.unsubscribed = False, not member.alerts
    member.role = role
    member.save()
    if before:
        record(project, "role changed", f"{user}, from {before} to {role}", by=by, now=now)
        take_back_access(project, user=user, by=by, now=now)
    else:
        record(project, "member added", f"{user}, as {role}", by=by, now=now)
    if role == Role.VIEWER:
        _unassign(project, user)
    if member.alerts:
        # Alerts that had nobody to go to are addressed by the next patrol.
        request_patrol(project.pk, now=now)
    return member


@transaction.atomic
def remove_member(project: Project, *, user: User, by: object, now: datetime) -> None:
    lock_project(project.pk)
    if member := project.memberships.filter(user=user).first():
        _keep_an_admin(member)
        _unassign(project, user)
        member.delete()
        record(project, "member removed", str(user), by=by, now=now)
        take_back_access(project, user=user, by=by, now=now)


def check_can_deactivate(user: User) -> None:
    for member in user.memberships.order_by("project"):
        _keep_an_admin(member)


@transaction.atomic
def save_standing(user: User, *, by: object, now: datetime) -> None:
    """Save `is_active` and `is_superuser`, and take back whatever they no longer allow."""
    projects = list(Project.objects.order_by("pk"))
    for project in projects:
        lock_project(project.pk)
    was_active = User.objects.filter(pk=user.pk, is_active=True).exists()
    if not user.is_active:
        check_can_deactivate(user)
    user.save(update_fields=["is_active", "is_superuser"])
    if user.is_active != was_active:
        action = "member reactivated" if user.is_active else "member deactivated"
        for member in user.memberships.order_by("project"):
            record(member.project, action, str(user), by=by, now=now)
    deciding = set(Project.objects.visible_to(user, Role.REVIEWER)) if user.is_active else set()
    for project in projects:
        if project not in deciding:
            _unassign(project, user)
        take_back_access(project, user=user, by=by, now=now)


def _keep_an_admin(leaving: Membership) -> None:
    admins = leaving.project.memberships.filter(role=Role.ADMIN, user__is_active=True)
    if leaving.role == Role.ADMIN and list(admins) == [leaving]:
        raise RefusedError(
            f"{leaving.user} is the only admin of {leaving.project}. "
            "Make someone else an admin first.",
            field="role",
        )


def _unassign(project: Project, user: User) -> None:
    """An escalation must not wait for someone who can no longer decide it."""
    if project.escalations.unresolved().filter(assigned_to=user).update(assigned_to=None):
        touch(project.pk)


def projects_without_followers() -> list[Project]:
    """Those whose alerts no person gets. A superuser gets none without joining."""
    followed = Membership.objects.following().values("project")
    return list(Project.objects.exclude(pk__in=followed).order_by("slug"))


def password_link(user: User) -> str:
    """A link that sets this account's password, once. Give it to nobody but its owner."""
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return settings.STALEWORK_BASE_URL + reverse("password-set", args=parts)


def needs_first_admin() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def first_admin_link() -> str | None:
    """The link that creates the first admin, or None once there is a superuser."""
    if not needs_first_admin():
        return None
    key = signing.TimestampSigner(sep="~", salt=_SETUP_SALT).sign("1")
    return settings.STALEWORK_BASE_URL + reverse("setup", args=[key])


def is_first_admin_key(key: str) -> bool:
    try:
        signing.TimestampSigner(sep="~", salt=_SETUP_SALT).unsign(key, max_age=SETUP_LIFETIME)
    except signing.BadSignature:
        return False
    return needs_first_admin()


def create_first_admin(email: str, *, password: str, now: datetime) -> User:
    """Create a superuser who administers every project so far, and gets its alerts."""
    with exclusive("first-admin", wait=True), transaction.atomic():
        if not needs_first_admin():
            raise RefusedError("The first admin exists already. Sign in instead.")
        user = add_user(email, password=password, superuser=True, by=email, now=now)
        for project in Project.objects.all():
            set_role(project, user=user, role=Role.ADMIN, by=user, now=now)
    return user
