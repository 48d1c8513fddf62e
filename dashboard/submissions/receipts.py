"""The answer that a form got, kept for a few minutes.

It may hold a new token or a session, so it is encrypted. What opens it is made from the form's
key and contents, which the server does not keep.
"""

import hashlib
from base64 import urlsafe_b64encode
from datetime import datetime, timedelta
from typing import Self

import msgspec
from cryptography.fernet import Fernet, InvalidToken
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from dashboard.models import Submission

LIFETIME = timedelta(minutes=10)


class Receipt(msgspec.Struct, frozen=True):
    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    user: str | None
    """The id of whoever was signed in once it was done."""
    new_session: str
    """The session that it began, if it signed someone in."""
    csrf_cookie: str
    """The one that the form came with."""

    def response(self) -> HttpResponse:
        if location := self.headers.get("Location"):
            return HttpResponseRedirect(location, status=self.status, headers=self.headers)
        return HttpResponse(self.content, status=self.status, headers=self.headers)


class Ticket(msgspec.Struct, frozen=True):
    """Finds a receipt and opens it. A form's key has one receipt, for what it last sent."""

    name: str
    secret: str

    @classmethod
    def of(cls, key: str, contents: object) -> Self:
        def digest(purpose: str, value: object) -> str:
            salt = f"stalework.submission.{purpose}"
            return salted_hmac(salt, ascii(value), algorithm="sha256").hexdigest()[:32]

        return cls(digest("name", key), digest("secret", (key, contents)))

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, secret = text.partition("-")
        return cls(name if name.isalnum() else "", secret)

    def __str__(self) -> str:
        return f"{self.name}-{self.secret}"

    @property
    def _cipher(self) -> Fernet:
        return Fernet(urlsafe_b64encode(hashlib.sha256(self.secret.encode()).digest()))

    def keep(self, receipt: Receipt, *, now: datetime) -> None:
        sealed = self._cipher.encrypt(msgspec.msgpack.encode(receipt)).decode()
        kept = {"receipt": sealed, "expires_at": now + LIFETIME}
        Submission.objects.filter(expires_at__lte=now).delete()
        Submission.objects.update_or_create(name=self.name, defaults=kept)

    def receipt(self, *, now: datetime) -> Receipt | None:
        try:
            sealed = Submission.objects.get(name=self.name, expires_at__gt=now).receipt
            return msgspec.msgpack.decode(self._cipher.decrypt(sealed), type=Receipt)
        except (Submission.DoesNotExist, InvalidToken):
            return None
