"""Tells a database or queue that is away from a mistake in the code."""

from django.conf import settings
from django.db import InterfaceError, OperationalError


def outage_errors() -> tuple[type[Exception], ...]:
    if "redis" not in settings.Q_CLUSTER:
        return (InterfaceError, OperationalError)
    from redis import RedisError

    return (InterfaceError, OperationalError, RedisError)
