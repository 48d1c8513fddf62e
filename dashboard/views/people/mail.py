"""Emails that carry a link to an account. They skip the outbox, which would store the link."""

import logging
from enum import StrEnum
from smtplib import SMTPResponseException
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.core.mail import get_connection, send_mail
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address
from django.template.loader import render_to_string
from django.utils.http import urlencode

from stalework.models import Invitation
from stalework.services.people.accounts import find_user, password_link
from stalework.services.people.tokens import digest

logger = logging.getLogger(__name__)
SMTP_FAILURE = 400
SECONDS_BETWEEN_RESETS = 120
"""Anyone can ask for a reset, so this keeps them from flooding a mailbox."""


class Reset(StrEnum):
    """How asking for a password link went. None depends on whether there is an account."""

    ASKED = "asked"
    TOO_SOON = "too_soon"
    MAIL_DOWN = "mail_down"


def mail_password_link(address: str, *, next_page: str) -> Reset:
    # Two spellings that find one account share its wait.
    key = f"password-reset-{digest(address.upper().lower())}"
    if not cache.add(key, True, SECONDS_BETWEEN_RESETS):
        return Reset.TOO_SOON
    if not _takes_mail_for(address):
        cache.delete(key)
        return Reset.MAIL_DOWN
    if (user := find_user(address)) and user.is_active:
        query = f"?{urlencode({'next': next_page})}" if next_page else ""
        context = {"link": password_link(user) + query}
        _send(user.email, "Set your Stalework password", "password", context)
    return Reset.ASKED


def _takes_mail_for(address: str) -> bool:
    """Go as far as the envelope for every address: a failure of the real mail names an account."""
    if not settings.STALEWORK_EMAIL_CONFIGURED:
        return False
    try:
        with get_connection() as backend:
            if isinstance(backend, EmailBackend) and (server := backend.connection):
                server.ehlo_or_helo_if_needed()
                for step, name in (
                    (server.mail, settings.DEFAULT_FROM_EMAIL),
                    (server.rcpt, address),
                ):
                    code, reply = step(sanitize_address(name, "utf-8"))
                    if code >= SMTP_FAILURE:
                        raise SMTPResponseException(code, reply)
    except (OSError, ValueError) as error:
        logger.error("The mail server takes no password email to %r: %r", address, error)
        return False
    return True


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
