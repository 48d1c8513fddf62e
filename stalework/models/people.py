"""Who may see and do what."""

from typing import Any, ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from stalework.models.watched import SEVERITIES
from stalework.rules.verdict import Severity


class Role(models.TextChoices):
    """In order of power. Only tokens have `agent`, which reads and reports but never decides."""

    VIEWER = "viewer"
    AGENT = "agent"
    REVIEWER = "reviewer"
    ADMIN = "admin"

    @classmethod
    def at_least(cls, role: str) -> list[str]:
        return cls.values[cls.values.index(role) :]


MEMBER_ROLES = [choice for choice in Role.choices if choice[0] != Role.AGENT]


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username)

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=self.normalize_email(email), **fields)
        user.set_password(password)
        user.save(using=self._db)
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    daily_summary = models.BooleanField(default=True, help_text="Low-severity items, once a day.")
    joined_at = models.DateTimeField(default=timezone.now)
    looked_at = models.DateTimeField(null=True, editable=False, help_text="At the inbox.")
    looked_before = models.DateTimeField(
        null=True, editable=False, help_text="The end of the visit before that one."
    )

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="user_email_any_case")]

    def __str__(self) -> str:
        return self.email

    @property
    def is_staff(self) -> bool:
        """The admin site is open to whoever administers a project."""
        return self.is_superuser or self.memberships.filter(role=Role.ADMIN).exists()


class MembershipQuerySet(models.QuerySet["Membership"]):
    def following(self) -> Self:
        """Those of the people who get the project's alerts."""
        return self.filter(alerts=True, user__is_active=True)


class Membership(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=MEMBER_ROLES)
    alerts = models.BooleanField(default=True)
    least_severity = models.PositiveSmallIntegerField(choices=SEVERITIES, default=int(Severity.LOW))
    unsubscribed = models.BooleanField(
        default=False, help_text="They switched the alerts off, so no new role switches them on."
    )

    objects = MembershipQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class TokenQuerySet(models.QuerySet["Token"]):
    def working(self) -> Self:
        return self.filter(revoked_at=None)

    def made_by(self, user: User) -> Self:
        """By account, since an address can change. The text counts where no account is known."""
        return self.filter(models.Q(creator=user) | models.Q(creator=None, created_by=user.email))


class Token(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False)
    created_by = models.CharField(max_length=255, blank=True)
    traded_for = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="machine_tokens",
        help_text="The token that enrolled its machine. It goes when that one does.",
    )
    creator = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return f"token {self.name}"
