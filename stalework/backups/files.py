"""Saves and loads backup files."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.db.migrations.loader import MigrationLoader

from stalework.backups.tables import copy_rows, copy_sqlite, migrated
from stalework.locks import exclusive
from stalework.models import Project, User

KEY_TABLE = "backup_secret_key"


class BackupError(Exception):
    """The message is a whole sentence for the user."""


def _is_empty() -> bool:
    return not (Project.objects.exists() or User.objects.exists())


def save(file: Path) -> None:
    """Write the backup whole or not at all. It replaces an earlier one, and nothing else."""
    if file.exists() and not (file.is_file() and (file.stat().st_size == 0 or _saved_key(file))):
        raise BackupError(f"{file} exists and is not a backup. Give another name.")
    if _is_empty():
        raise BackupError(
            "The database is empty, so nothing was saved. Give this command the server's "
            f"STALEWORK_HOME (here {settings.STALEWORK_HOME}) and STALEWORK_DATABASE_URL."
        )
    with _scratch_file(file.parent) as draft:
        _copy_database(draft)
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute(f"CREATE TABLE {KEY_TABLE} AS SELECT ? AS value", [settings.SECRET_KEY])
        draft.replace(file)


def load(file: Path) -> str | None:
    """Fill the empty database from a backup of this or an earlier version. Gives its key."""
    with exclusive("restore", wait=True), _scratch_file(settings.STALEWORK_HOME) as draft:
        if not _is_empty():
            raise BackupError(
                "This installation has projects or people already, and a restore never overwrites "
                "them. Set STALEWORK_HOME to an empty folder, and STALEWORK_DATABASE_URL, if you "
                "use it, to an empty database."
            )
        _copy_checked(file, draft)
        with migrated(draft) as alias:
            copy_rows(alias, DEFAULT_DB_ALIAS)
        return _saved_key(draft)


def keep_secret_key(key: str) -> None:
    with _scratch_file(settings.STALEWORK_HOME) as draft:
        with draft.open("w") as file:
            file.write(key)
            file.flush()
            os.fsync(file)
        draft.replace(settings.STALEWORK_HOME / "secret_key")


@contextmanager
def _scratch_file(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".stalework-", dir=folder) as scratch:
        file = Path(scratch) / "draft"
        file.touch(mode=0o600)
        yield file


def _copy_database(draft: Path) -> None:
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        copy_sqlite(connection.connection, draft)
        return
    with migrated(draft) as alias, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        copy_rows(DEFAULT_DB_ALIAS, alias)


def _copy_checked(file: Path, draft: Path) -> None:
    try:
        with _read_only(file) as source:
            found = source.execute("SELECT name FROM django_migrations WHERE app = 'stalework'")
            applied = {("stalework", name) for (name,) in found}
            is_whole = source.execute("PRAGMA quick_check").fetchone() == ("ok",)
            copy_sqlite(source, draft)
    except sqlite3.DatabaseError as error:
        raise BackupError(f"{file} is not a whole Stalework backup: {error}.") from error
    if not (applied and is_whole):
        raise BackupError(f"{file} is not a whole Stalework backup.")
    if applied - set(MigrationLoader(None).disk_migrations):
        raise BackupError(f"A newer Stalework made {file}. Upgrade this one, then restore it.")


def _saved_key(file: Path) -> str | None:
    """None for a bare database, such as the copy that is made before an upgrade."""
    try:
        with _read_only(file) as source:
            return str(source.execute(f"SELECT value FROM {KEY_TABLE}").fetchone()[0])
    except sqlite3.DatabaseError:
        return None


def _read_only(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True))
