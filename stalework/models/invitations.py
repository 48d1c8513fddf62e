"""An offer to join a project, which gives no access until it is accepted."""

from django.db import models

from stalework.models.people import MEMBER_ROLES


class Invitation(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=MEMBER_ROLES)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.CharField(max_length=255)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation of {self.email} to {self.project}"
