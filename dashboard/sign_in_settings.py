"""Throttling of sign-ins, by django-axes."""

import unicodedata
from collections.abc import Mapping
from datetime import timedelta

from django.http import HttpRequest


def account_name(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """Every spelling that signs in to one account shares that account's attempts."""
    typed = (credentials or request.POST).get("username") or ""
    return unicodedata.normalize("NFKC", typed).strip().upper().lower().replace("\0", "")


# Never by address alone: behind a proxy everyone has the same one.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "dashboard.sign_in_settings.account_name"
AXES_USERNAME_FORM_FIELD = "username"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
