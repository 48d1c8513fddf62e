"""Many rows at once. The ORM spends ten times longer on each value than the database does."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import DateTimeField, Field, JSONField, Model, QuerySet
from django.db.models.base import ModelState

T = TypeVar("T")
Row = TypeVar("Row", bound=Model)
Columns = dict[Field[Any, Any], list[Any]]

BATCH = 2000
"""For rows that are only read or only stored."""
_MOST_PARAMETERS = 999
_PLAIN = frozenset({str, int, bool, type(None)})


def batches(things: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(things)
    while batch := list(islice(remaining, size)):
        yield batch


def draft(model: type[Row], /, **values: Any) -> Row:
    """`model(**values)`, for a model with no constructor of its own."""
    constants, makers, relations = _blank(model)
    row, state = model.__new__(model), ModelState()
    state.fields_cache = related = {}
    for name in relations.keys() & values.keys():
        related[name] = other = values.pop(name)
        values[relations[name]] = other and other.id
    for name, make in makers:
        if name not in values:
            values[name] = make()
    row.__dict__ = {**constants, **values, "_state": state}
    if len(row.__dict__) > len(constants) + 1:
        raise TypeError(f"{model.__name__} has no field {min(values.keys() - constants.keys())}")
    return row


@cache
def _blank(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Any]], dict[str, str]]:
    fields = model._meta.concrete_fields
    return (
        {each.attname: each.get_default() for each in fields},
        [(e.attname, e.default) for e in fields if e.has_default() and callable(e.default)],
        {each.name: each.attname for each in fields if each.is_relation},
    )


def read_rows(rows: QuerySet[Row]) -> list[Row]:
    """`list(rows)`, where those are whole rows of one table and nothing more."""
    model, fields = rows.model, rows.model._meta.concrete_fields
    names = [field.attname for field in fields]
    compiler = rows.values_list(*names).query.get_compiler(rows.db)
    found = [row for chunk in compiler.execute_sql() for row in chunk]
    if not found:
        return []
    columns: list[Sequence[Any]] = list(zip(*found, strict=True))
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    for index, (steps, column) in converters.items():
        cells = columns[index]
        if isinstance(fields[index], JSONField):
            columns[index] = [cell if cell is None else _decode(cell) for cell in cells]
            continue
        converted = {cell: cell for cell in cells}
        for step in steps:
            converted = {
                cell: step(value, column, compiler.connection) for cell, value in converted.items()
            }
        columns[index] = list(map(converted.get, cells))
    made = []
    for values in zip(*columns, strict=True):
        row = model.__new__(model)
        row.__dict__ = dict(zip(names, values, strict=True), _state=ModelState())
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        made.append(row)
    return made


def _decode(text: str) -> Any:
    return [] if text == "[]" else json.loads(text)


def insert_rows(rows: Sequence[Model]) -> None:
    """Like `bulk_create`, for a model none of whose fields fills itself in when it is saved."""
    if not rows:
        return
    meta = rows[0]._meta
    relations = _blank(type(rows[0]))[2]
    for row in rows:
        for name, other in row._state.fields_cache.items():
            if other is not None and name in relations and row.__dict__[relations[name]] is None:
                if other.id is None:
                    raise ValueError(f"The {name} of this {meta.model_name} has not been saved")
                row.__dict__[relations[name]] = other.id
    columns = _columns(rows, [each for each in meta.concrete_fields if not each.primary_key])
    columns = {field: cells for field, cells in columns.items() if cells.count(None) < len(rows)}
    insert = _insert_postgresql if connection.vendor == "postgresql" else _insert_sqlite
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        keys = insert(cursor, meta.db_table, columns)
    for row, pk in zip(rows, keys, strict=True):
        row.__dict__["id"], row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


def _insert_postgresql(cursor: CursorWrapper, table: str, columns: Columns) -> list[int]:
    names = ", ".join(map(_name, columns))
    select = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
    cursor.execute(f"INSERT INTO {table} ({names}) {select} RETURNING id", [_as_json(columns)])
    return [pk for (pk,) in cursor.fetchall()]


def _insert_sqlite(cursor: CursorWrapper, table: str, columns: Columns) -> list[int]:
    """Many to a statement, since each opens every index anew. One writer's ids have no gaps."""
    names, places = ", ".join(map(_name, columns)), f"({', '.join(['%s'] * len(columns))})"
    keys: list[int] = []
    for batch in batches(_as_tuples(columns), _MOST_PARAMETERS // len(columns)):
        insert = f"INSERT INTO {table} ({names}) VALUES {', '.join([places] * len(batch))}"
        cursor.execute(insert, list(chain.from_iterable(batch)))
        keys += range(cursor.lastrowid - len(batch) + 1, cursor.lastrowid + 1)
    return keys


def save_rows(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Like `bulk_update`, whose CASE for each column makes it many times slower."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field.name in names]
    columns = _columns(rows, [*fields, meta.pk])
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            settings = ", ".join(f"{name} = new.{name}" for name in map(_name, fields))
            cursor.execute(
                f"UPDATE {meta.db_table} AS old SET {settings} "
                f"FROM json_populate_recordset(NULL::{meta.db_table}, %s) AS new "
                "WHERE old.id = new.id AND old.id = ANY(%s)",  # The list keeps it to the index.
                [_as_json(columns), columns[meta.pk]],
            )
        else:
            settings = ", ".join(f"{_name(field)} = %s" for field in fields)
            update = f"UPDATE {meta.db_table} SET {settings} WHERE id = %s"
            cursor.executemany(update, _as_tuples(columns))


def _name(field: Field[Any, Any]) -> str:
    return f'"{field.column}"'


def _columns(rows: Sequence[Model], fields: Iterable[Field[Any, Any]]) -> Columns:
    loaded, columns = list(map(vars, rows)), {}
    for field in fields:
        try:
            columns[field] = list(map(itemgetter(field.attname), loaded))
        except KeyError:  # It was deferred.
            columns[field] = [getattr(row, field.attname) for row in rows]
    return columns


def _as_json(columns: Columns) -> str:
    names = [field.column for field in columns]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    # What is left is text of some subclass, which msgspec does not take for text.
    return msgspec.json.encode(rows, enc_hook=str.__str__).decode()


def _as_tuples(columns: Columns) -> list[tuple[Any, ...]]:
    database = transaction.get_connection()

    def prepare(field: Field[Any, Any], cells: list[Any]) -> Iterable[Any]:
        if isinstance(field, JSONField):
            return [field.get_db_prep_save(cell, database) for cell in cells]
        if not isinstance(field, DateTimeField) and _PLAIN.issuperset(map(type, cells)):
            return cells
        prepared = {cell: field.get_db_prep_save(cell, database) for cell in set(cells)}
        return map(prepared.get, cells)

    return list(zip(*(prepare(*column) for column in columns.items()), strict=True))
