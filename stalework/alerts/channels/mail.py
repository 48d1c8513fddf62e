"""Email, as text and HTML."""

import re
import smtplib
from collections.abc import Container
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

_STATUS = re.compile(r"(?<![\w.])[45]\.[0-7]\.\d{1,3}(?!\.?\w)")
_NO_MAILBOX = {"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.2.1"}
"""The enhanced status codes of a mailbox that is unknown, malformed, moved or disabled."""
_NO_RECIPIENT = {501, 550, 551, 553}
"""The same, from a server that answers RCPT without an enhanced code."""
_ABOUT_US = re.compile(rb"relay|authenticat|starttls|quota|limit|verif|sender|block|spam", re.I)
"""Such a server uses those codes for faults of ours too, and only its words tell them apart."""


def send(user: User, digest: Digest) -> None:
    message = _message(user, digest)
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    connection = get_connection()
    try:
        connection.open()
        connection.send_messages([message])
    except smtplib.SMTPRecipientsRefused as error:
        [(code, reply)] = error.recipients.values()
        is_unknown = code in _NO_RECIPIENT and not _ABOUT_US.search(reply)
        raise _answered(code, reply, _NO_MAILBOX, otherwise=is_unknown) from error
    except smtplib.SMTPDataError as error:
        raise _answered(error.smtp_code, error.smtp_error, _NO_MAILBOX) from error
    except smtplib.SMTPResponseException as error:
        raise _answered(error.smtp_code, error.smtp_error, final=()) from error
    except OSError as error:
        cause = one_line(error.strerror or error).rstrip(".")
        raise SendError(f"Cannot use the mail server at {server}: {cause}.") from error
    except ValueError as error:
        raise SendError(f"{one_line(error)}. Check it, and STALEWORK_EMAIL_FROM.") from error
    finally:
        # A server that hangs up rudely has still taken the message.
        connection.fail_silently = True
        connection.close()


def _answered(
    code: int, reply: bytes | str, final: Container[str], *, otherwise: bool = False
) -> SendError:
    """Final if the reply's enhanced code is among `final`, or if it has none and `otherwise`.

    Whatever is wrong with the sender, the server or the message can be mended, so it is retried.
    """
    text = one_line(reply.decode(errors="replace") if isinstance(reply, bytes) else reply)
    status = _STATUS.search(text)
    for_good = code >= 500 and (status[0] in final if status else otherwise)
    return SendError(f"The mail server answered {code} {text}", for_good=for_good)


def _message(user: User, digest: Digest) -> EmailMultiAlternatives:
    site = urlsplit(settings.STALEWORK_BASE_URL)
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
            "Message-ID": make_msgid(domain=site.hostname),
            "List-Unsubscribe": f"<{context['unsubscribe_url']}>",
            "Auto-Submitted": "auto-generated",
        },
    )
    # RFC 8058 allows one click only for an https address.
    if site.scheme == "https":
        message.extra_headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.attach_alternative(render_to_string("emails/alert.html", context), "text/html")
    return message
