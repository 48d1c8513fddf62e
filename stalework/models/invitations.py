"""An offer to join a project, which gives no access until it is accepted."""

from typing import Self

from django.db import models

from stalework.models.people import MEMBER_ROLES, User


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def made_by(self, user: User) -> Self:
        """By account, since an address can change. The text counts where no account is known."""
        return self.filter(models.Q(inviter=user) | models.Q(inviter=None, invited_by=user.email))


class Invitation(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=MEMBER_ROLES)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.CharField(max_length=255)
    inviter = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Invitation of {self.email} to {self.project}"
