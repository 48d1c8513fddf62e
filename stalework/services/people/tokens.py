"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from stalework.models import Project, Role, Token, User
from stalework.services.history import record
from stalework.services.refusals import RefusedError

LONGEST_NAME = 100
USE_PRECISION = timedelta(minutes=1)
"""Recording every use would add a write to every heartbeat."""


def digest(secret: str) -> str:
    """A fast hash is enough: the secrets are random, and too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def account_of(by: object) -> User | None:
    """`by` is a user, a token or a name."""
    return by if isinstance(by, User) else User.objects.filter(email__iexact=str(by)).first()


@transaction.atomic
def create_token(
    project: Project, *, name: str, role: str, by: object, now: datetime
) -> tuple[Token, str]:
    """The new token, and its secret."""
    name = " ".join(name.split())
    if not name.isprintable() or not 0 < len(name) <= LONGEST_NAME:
        message = f"A token needs a name of 1 to {LONGEST_NAME} printable characters."
        raise RefusedError(message, field="name")
    if role not in Role.values:
        raise RefusedError(f"{role!r} is not one of {', '.join(Role.values)}.", field="role")
    secret = f"sw_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(
        project=project,
        name=name,
        role=role,
        digest=digest(secret),
        prefix=secret[:9],
        created_by=str(by),
        creator=account_of(by),
        created_at=now,
    )
    record(project, "token created", f"{name}, with the role {role}", by=by, now=now)
    return token, secret


@transaction.atomic
def revoke_token(token: Token, *, by: object, now: datetime) -> None:
    if Token.objects.working().filter(pk=token.pk).update(revoked_at=now):
        token.revoked_at = now
        record(token.project, "token revoked", token.name, by=by, now=now)
        for traded in Token.objects.working().filter(traded_for=token):
            revoke_token(traded, by=by, now=now)


def find_token(secret: str) -> Token | None:
    """The token with this secret, with its project, unless it was revoked."""
    try:
        token = Token.objects.select_related("project", "machine").get(
            digest=digest(secret), revoked_at=None
        )
    except Token.DoesNotExist:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= USE_PRECISION:
        token.last_used_at = now
        token.save(update_fields=["last_used_at"])
    return token
