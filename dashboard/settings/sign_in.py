"""Throttling of sign-ins, by django-axes."""

import ipaddress
import unicodedata
from collections.abc import Mapping
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest

from dashboard.settings.environment import variable

STALEWORK_CLIENT_IP_HEADER = variable("CLIENT_IP_HEADER")
"""Never guessed: where no proxy sets the header, a visitor could name a new address each time."""


def account_name(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """Every spelling that signs in to one account shares that account's attempts."""
    typed = (credentials or request.POST).get("username") or ""
    return unicodedata.normalize("NFKC", typed).strip().upper().lower().replace("\0", "")


def client_address(request: HttpRequest) -> str | None:
    """The last address in the header is the proxy's own word. The visitor can write the others."""
    forwarded = request.headers.get(settings.STALEWORK_CLIENT_IP_HEADER, "")
    try:
        return str(ipaddress.ip_address(forwarded.rpartition(",")[2].partition("%")[0].strip()))
    except ValueError:
        return request.META.get("REMOTE_ADDR")


# Never by address alone: a whole office may share one.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "dashboard.settings.sign_in.client_address"
AXES_USERNAME_CALLABLE = "dashboard.settings.sign_in.account_name"
AXES_USERNAME_FORM_FIELD = "username"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "people/locked_out.html"
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
