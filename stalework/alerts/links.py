"""The addresses that messages link to. Opening one changes nothing."""

from django.conf import settings
from django.core import signing
from django.urls import reverse

from stalework.models import User

_SALT = "stalework.unsubscribe"


def link(name: str, *args: object) -> str:
    return f"{settings.STALEWORK_BASE_URL}{reverse(name, args=args)}"


def unsubscribe_link(user: User) -> str:
    return link("unsubscribe", signing.Signer(salt=_SALT).sign(str(user.pk)))


def unsubscriber(token: str) -> User | None:
    """Whose unsubscribe link this is. It does not expire, and is good for nothing else."""
    try:
        pk = signing.Signer(salt=_SALT).unsign(token)
    except signing.BadSignature:
        return None
    return User.objects.filter(pk=pk).first()
