"""Emails that carry a link to an account. They skip the outbox, which would store the link."""

import logging
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.core.mail import send_mail
from django.template.loader import render_to_string

from stalework.models import Invitation, User
from stalework.services.people.accounts import password_link

logger = logging.getLogger(__name__)
SECONDS_BETWEEN_RESETS = 120
"""Anyone can ask for a reset, so this keeps them from flooding a mailbox."""


def mail_password_link(user: User) -> None:
    if cache.add(key := f"password-reset-{user.pk}", True, SECONDS_BETWEEN_RESETS):
        context = {"link": password_link(user)}
        if not _send(user.email, "Set your Stalework password", "password", context):
            cache.delete(key)


def mail_invitation(invitation: Invitation, link: str) -> bool:
    """Whether the mail server took it."""
    subject = f"Join {invitation.project.slug} on Stalework"
    return _send(invitation.email, subject, "invitation", {"invitation": invitation, "link": link})


def _send(address: str, subject: str, name: str, context: dict[str, Any]) -> bool:
    if not settings.STALEWORK_EMAIL_CONFIGURED:
        return False
    try:
        send_mail(subject, render_to_string(f"people/{name}_email.txt", context), None, [address])
    except (OSError, ValueError) as error:
        logger.error("The %s email to %r was not sent: %r", name, address, error)
        return False
    return True
