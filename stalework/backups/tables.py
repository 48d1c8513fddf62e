"""Copies Stalework's rows from one database to another, of either kind."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError, connections, router, transaction
from django.db.models import Model

from stalework.rows import BATCH, batches

FILE_ALIAS = "backup"


def kept_models() -> list[type[Model]]:
    """All but the queue, which the workers fill again from what is due."""
    models = apps.get_models(include_auto_created=True)
    return [
        model for model in models if model._meta.app_label != "django_q" and not model._meta.proxy
    ]


def copy_sqlite(source: sqlite3.Connection, target: Path) -> None:
    """Copy it as it is at one moment, while others go on writing."""
    with closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


@contextmanager
def migrated(file: Path) -> Iterator[str]:
    """Give an alias for a scratch SQLite file, brought up to this version's tables."""
    config = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    complete = connections.configure_settings({DEFAULT_DB_ALIAS: config})[DEFAULT_DB_ALIAS]
    connections.settings[FILE_ALIAS] = complete
    try:
        _migrate_file()
        yield FILE_ALIAS
    finally:
        connections[FILE_ALIAS].close()
        del connections[FILE_ALIAS]
        del connections.settings[FILE_ALIAS]


class _ToFile:
    def db_for_read(self, model: type[Model], **hints: object) -> str:
        return FILE_ALIAS

    db_for_write = db_for_read


def _migrate_file() -> None:
    """A data migration that names no database would otherwise change the live one instead."""
    router.routers.insert(0, _ToFile())
    try:
        call_command("migrate", database=FILE_ALIAS, verbosity=0, skip_checks=True)
    finally:
        del router.routers[0]


def copy_rows(source: str, target: str) -> None:
    """Replace the target's rows, all or nothing. References are checked at the end."""
    models, database = kept_models(), connections[target]
    tables = [model._meta.db_table for model in models]
    with transaction.atomic(using=target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), tables):
            cursor.execute(statement)
        for model in models:
            try:
                _copy_table(model, source, target)
            except (DataError, IntegrityError) as error:
                raise DataError(f"in the table {model._meta.db_table}, {error}") from error
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_table(model: type[Model], source: str, target: str) -> None:
    """Not with `bulk_create`, which would stamp the fields that hold the time of saving."""
    database, fields = connections[target], model._meta.concrete_fields
    quote = database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({places})"
    values = model._base_manager.using(source).values_list(*(field.attname for field in fields))
    rows = (
        [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]
        for row in values.order_by("pk").iterator(BATCH)
    )
    with database.cursor() as cursor:
        for batch in batches(rows):
            cursor.executemany(insert, batch)
