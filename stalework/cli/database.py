"""Opens the installation's database for a command, and says what is wrong when it cannot."""

import os
import pkgutil
import sqlite3
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from stalework.cli.output import CommandError, print_notice
from stalework.errors import first_line

if TYPE_CHECKING:
    from stalework.models import Project

SETTINGS = "dashboard.settings"


def open_database() -> None:
    """Set Django up and bring the tables up to date."""
    set_up_django()
    from django.db import Error, connection

    from stalework.locks import exclusive

    try:
        _create_privately()
        if not _needs_migrating():
            return
        with exclusive("migrate", wait=True):
            if _needs_migrating():
                _migrate()
    except (Error, sqlite3.Error, OSError) as error:
        cause = first_line(error)
        if connection.vendor == "sqlite":
            place, advice = connection.settings_dict["NAME"], "Check the file, or restore a backup"
        else:
            place, advice = "at STALEWORK_DATABASE_URL", "Check the address and the server"
        raise CommandError(f"Cannot open the database {place}: {cause}. {advice}.") from error


def set_up_django() -> None:
    """Load Stalework's settings, even in a shell that is set up for another Django project."""
    import django
    from django.apps import apps
    from django.core.exceptions import ImproperlyConfigured

    if apps.ready:
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    if variable("DATABASE_URL").startswith("postgres"):
        _require_extra("postgres", module="psycopg", needed_by="STALEWORK_DATABASE_URL")
    if variable("REDIS_URL"):
        _require_extra("redis", module="redis", needed_by="STALEWORK_REDIS_URL")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from error


def find_project(slug: str) -> "Project":
    from stalework.models import Project

    if project := Project.objects.filter(slug=slug).first():
        return project
    slugs = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True))
    known = f"The projects are: {slugs}." if slugs else "There are no projects yet."
    raise CommandError(
        f'There is no project "{slug}". {known} Add one with `stalework sync PATH` for a '
        "repository on this machine, or `stalework project add SLUG` for one elsewhere."
    )


def variable(name: str) -> str:
    return os.environ.get(f"STALEWORK_{name}", "").strip()


def _require_extra(extra: str, *, module: str, needed_by: str) -> None:
    if find_spec(module) is None:
        raise CommandError(
            f"{needed_by} needs the {extra} extra. Install stalework[{extra}], or unset it."
        )


def _sqlite_file() -> Path | None:
    from django.db import connection

    name = str(connection.settings_dict["NAME"])
    return Path(name) if connection.vendor == "sqlite" and "memory:" not in name else None


def _create_privately() -> None:
    """SQLite gives its journal the mode of this file. A umask would reach users' files too."""
    if (file := _sqlite_file()) and not file.exists():
        file.touch(mode=0o600)


def _applied() -> set[tuple[str, str]]:
    from django.db import connection
    from django.db.migrations.recorder import MigrationRecorder

    return set(MigrationRecorder(connection).applied_migrations())


def _needs_migrating() -> bool:
    """Compare names only, since importing the migrations would slow every command down."""
    from django.apps import apps

    shipped = set()
    for app in apps.get_app_configs():
        if find_spec(f"{app.name}.migrations"):
            modules = pkgutil.iter_modules(import_module(f"{app.name}.migrations").__path__)
            shipped |= {(app.label, module.name) for module in modules}
    applied = _applied()
    if unknown := sorted(name for app, name in applied - shipped if app == "stalework"):
        raise CommandError(
            f"A newer Stalework has upgraded this database ({unknown[-1]}). "
            "Upgrade this one too, or restore a backup made before the upgrade."
        )
    return not shipped <= applied


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection

    from stalework.backups.tables import copy_sqlite

    if connection.vendor == "postgresql":
        _require_unicode()
    if (file := _sqlite_file()) and (applied := _applied()):
        copy = file.with_name(f"{file.name}.before-upgrade-{len(applied)}")
        copy.touch(mode=0o600)
        copy_sqlite(connection.connection, copy)
        print_notice(f"Upgrading the database. A copy of the old one is in {copy}.")
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _require_unicode() -> None:
    """In any other encoding, the first title that does not fit would fail every sync."""
    from django.db import connection

    encoding = connection.connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise CommandError(
            f"The database at STALEWORK_DATABASE_URL has the encoding {encoding}, and Stalework "
            "needs UTF8. Create it with `createdb --encoding UTF8 --template template0`."
        )
