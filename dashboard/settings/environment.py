"""Reads the STALEWORK_* variables, and says which one is wrong when one is."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465, "smtp+ssl": 465}


def variable(name: str, default: str = "") -> str:
    return os.environ.get(f"STALEWORK_{name}", "").strip() or default


def count(name: str, default: int, *, may_be_zero: bool = False) -> int:
    text = variable(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 10 and (int(text) or may_be_zero)):
        bound = "" if may_be_zero else " above 0"
        raise ImproperlyConfigured(f"STALEWORK_{name} must be a whole number{bound}.")
    return int(text)


def home() -> Path:
    """The data folder, created private to the user."""
    folder = Path(variable("HOME") or platformdirs.user_data_dir("stalework")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"STALEWORK_HOME: cannot use {folder} as a folder: {error.strerror}."
        raise ImproperlyConfigured(message) from error
    return folder.resolve()


def base_url(folder: Path) -> SplitResult:
    url = address("BASE_URL", ("http", "https"), default=_served_at(folder))
    if url.path.strip("/"):
        raise ImproperlyConfigured(
            "STALEWORK_BASE_URL must have no path. Give Stalework a host name of its own."
        )
    return url


def _served_at(folder: Path) -> str:
    """Where `serve` last listened, so that a patrol run from cron links to the same place."""
    try:
        return (folder / "base_url").read_text().strip() or DEFAULT_ADDRESS
    except OSError:
        return DEFAULT_ADDRESS


def secret_key(folder: Path) -> str:
    """Made once and kept, since django-q2 drops the tasks that another key signed."""
    if key := variable("SECRET_KEY"):
        return key
    path = folder / "secret_key"
    try:
        if not path.exists():
            _create_whole(path, secrets.token_urlsafe(50))
        return path.read_text().strip()
    except OSError as error:
        message = f"STALEWORK_HOME: cannot keep {path}: {error.strerror}."
        raise ImproperlyConfigured(message) from error


def _create_whole(path: Path, text: str) -> None:
    """Of several processes starting together one wins, and none sees half a file."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return


def database(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "stalework.sqlite3",
    }
    if variable("DATABASE_URL"):
        address("DATABASE_URL", ("postgres", "postgresql", "sqlite"), needs_host=False)
        config = environ.Env.db_url_config(variable("DATABASE_URL"))
        if not (config.get("NAME") or "service" in config.get("OPTIONS", {})):
            raise ImproperlyConfigured(
                "STALEWORK_DATABASE_URL must name a database, as in postgres://user@host/name."
            )
    if config["ENGINE"].endswith("sqlite3"):
        # In the default mode a transaction that reads first fails at once when another writes.
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # An upsert journals its pages, which in a temporary file doubles a sync's writing.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA cache_size=-16000; PRAGMA temp_store=MEMORY"
            ),
        }
    # Not psycopg's pool, which does not survive the cluster's forks.
    return config | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def email() -> dict[str, Any]:
    """Django's EMAIL_* settings; empty when no server is configured."""
    if not variable("EMAIL_URL"):
        return {}
    url = address("EMAIL_URL", tuple(SMTP_PORTS))
    config: dict[str, Any] = environ.Env.email_url_config(variable("EMAIL_URL"))
    # django-environ takes smtps:// for STARTTLS. Everywhere else it means TLS from the first byte.
    return config | {
        "EMAIL_PORT": url.port or SMTP_PORTS[url.scheme],
        "EMAIL_USE_TLS": url.scheme == "smtp+tls",
        "EMAIL_USE_SSL": url.scheme in ("smtps", "smtp+ssl"),
    }


def address(
    name: str, schemes: tuple[str, ...], *, default: str = "", needs_host: bool = True
) -> SplitResult:
    """A URL from the environment. The error leaves the value out, since it may hold a password."""
    expected = f"STALEWORK_{name} must be an address that starts with " + " or ".join(
        f"{scheme}://" for scheme in schemes
    )
    try:
        url = urlsplit(variable(name, default))
        url.port  # noqa: B018 - raises for a port that is not a number
    except ValueError as error:
        raise ImproperlyConfigured(f"{expected}, with a valid host and port.") from error
    if url.scheme not in schemes or (needs_host and not url.hostname):
        raise ImproperlyConfigured(f"{expected}.")
    return url
