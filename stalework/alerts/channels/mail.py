"""Email, as text and HTML."""

import re
import smtplib
from email.utils import make_msgid
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMultiAlternatives, get_connection
from django.template.loader import render_to_string

from stalework.alerts.channels.transport import SendError
from stalework.alerts.digest import Digest
from stalework.alerts.links import link, unsubscribe_link
from stalework.alerts.text import one_line
from stalework.models import User

_OUR_FAULT = re.compile("relay|authenticat|starttls|quota|limit|not verified|sender", re.IGNORECASE)
"""Servers also answer a recipient with 5xx when it is our account that needs attention."""


def send(user: User, digest: Digest) -> None:
    message = _message(user, digest)
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    connection = get_connection()
    try:
        connection.open()
        connection.send_messages([message])
    except smtplib.SMTPRecipientsRefused as error:
        raise _answered(*next(iter(error.recipients.values())), about_recipient=True) from error
    except smtplib.SMTPResponseException as error:
        about_recipient = isinstance(error, smtplib.SMTPDataError)
        raise _answered(error.smtp_code, error.smtp_error, about_recipient) from error
    except OSError as error:
        cause = one_line(error.strerror or error).rstrip(".")
        raise SendError(f"Cannot use the mail server at {server}: {cause}.") from error
    except ValueError as error:
        raise SendError(f"{one_line(error)}. Check it, and STALEWORK_EMAIL_FROM.") from error
    finally:
        # A server that hangs up rudely has still taken the message.
        connection.fail_silently = True
        connection.close()


def _answered(code: int, reply: bytes | str, about_recipient: bool) -> SendError:
    text = one_line(reply.decode(errors="replace") if isinstance(reply, bytes) else reply)
    for_good = about_recipient and code >= 550 and not _OUR_FAULT.search(text)
    for_good |= about_recipient and code == 501
    return SendError(f"The mail server answered {code} {text}", for_good=for_good)


def _message(user: User, digest: Digest) -> EmailMultiAlternatives:
    context = {
        "digest": digest,
        "settings_url": link("alert-settings"),
        "unsubscribe_url": unsubscribe_link(user),
    }
    message = EmailMultiAlternatives(
        # A mail program would decode "=?utf-8?...?=" in a project's name.
        subject=digest.subject.replace("=?", "= ?"),
        body=render_to_string("emails/alert.txt", context),
        to=[user.email],
        headers={
            "Message-ID": make_msgid(domain=urlsplit(settings.STALEWORK_BASE_URL).hostname),
            "List-Unsubscribe": f"<{context['unsubscribe_url']}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
            "Auto-Submitted": "auto-generated",
        },
    )
    message.attach_alternative(render_to_string("emails/alert.html", context), "text/html")
    return message
