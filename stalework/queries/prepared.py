"""Queries whose SQL is made once. Making it takes the ORM longer than the database takes to answer.

Only SQL is kept, never an answer, and it holds no id and no time.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, wraps
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection, connections
from django.db.models import Aggregate, Model, QuerySet, Value

Row = TypeVar("Row")
Ids = list[int]
_FIRST_ID, _FIRST_TIME = 10**15, datetime(1901, 1, 1, tzinfo=UTC)
"""Stand-ins begin here, where no constant of a query lies."""
_TIME = re.compile(r"\d{4}-\d\d-\d\d")


class Prepared:
    """Decorates a function that builds a query from keys and names, and calls it only once.

    The function may do nothing with its arguments but put them in the query.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self.build = build
        self._compiled: dict[str, tuple[Any, str, tuple[Any, ...], list[int | str]]] = {}

    def rows(self, *arguments: int | str) -> list[Any]:
        """Tuples as the database gives them, so on SQLite a truth is 0 or 1."""
        _, sql, values = self._bind(arguments)
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows: list[Any] = cursor.fetchall()
        return rows

    def objects(self, *arguments: int | str) -> list[Any]:
        """With their annotations, but nothing from `select_related`."""
        model, sql, values = self._bind(arguments)
        return list(model.objects.raw(sql, values))

    def _bind(self, arguments: tuple[int | str, ...]) -> tuple[Any, str, list[Any]]:
        if connection.vendor not in self._compiled:
            # Each is unlike any constant of a query, and so shows where its argument goes.
            marks = [type(each)(2**31 - 1 - place) for place, each in enumerate(arguments)]
            found = self.build(*marks)
            self._compiled[connection.vendor] = (found.model, *found.query.sql_with_params(), marks)
        model, sql, values, marks = self._compiled[connection.vendor]
        given = dict(zip(marks, arguments, strict=True))
        return model, sql, [given.get(value, value) for value in values]


def ids(rows: Iterable[Model]) -> Ids:
    return [row.pk for row in rows]


def totals(rows: QuerySet[Any], **aggregates: Aggregate) -> QuerySet[Any, Any]:
    """As `aggregate`, but a query that has not run yet."""
    together: QuerySet[Any, Any] = rows.annotate(one=Value(1)).values("one").order_by()
    found: QuerySet[Any, Any] = together.annotate(**aggregates)
    return found


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """The rows of the query that `build` returns, which must follow from its arguments alone.

    `build` is given stand-ins for times and for lists of ids, so it may only put those into
    conditions. Each value of another argument has its own SQL. Given a QuerySet, it runs as it is.
    """

    @lru_cache(maxsize=64)
    def compiled(*shape: Hashable) -> Callable[[Sequence[Any]], list[Row]]:
        stand_ins = [_stand_in(place, each) for place, each in enumerate(shape)]
        return _compile(build(*stand_ins), stand_ins)

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        if any(isinstance(each, QuerySet) for each in arguments):
            return list(build(*arguments))
        return compiled(*map(_shape, arguments))(arguments)

    return run


def _shape(argument: Any) -> Hashable:
    if isinstance(argument, date):
        return datetime if isinstance(argument, datetime) else date
    return range(len(argument)) if isinstance(argument, list) else argument


def _stand_in(place: int, shape: Hashable) -> object:
    if isinstance(shape, range):
        return [(place + 1) * _FIRST_ID + number for number in shape]
    moment = _FIRST_TIME + timedelta(days=place)
    return moment if shape is datetime else moment.date() if shape is date else shape


def _parameters(arguments: Sequence[Any], database: str) -> list[Any]:
    """The ids and times among them, as the database is given them."""
    operations, found = connections[database].ops, list[Any]()
    for each in arguments:
        if isinstance(each, list):
            found += each
        elif isinstance(each, datetime):
            found.append(operations.adapt_datetimefield_value(each))
        elif isinstance(each, date):
            found.append(operations.adapt_datefield_value(each))
    return found


def _compile(
    rows: QuerySet[Any, Row], stand_ins: Sequence[Any]
) -> Callable[[Sequence[Any]], list[Row]]:
    database = rows.db
    compiler = rows.query.get_compiler(database)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return lambda _: []
    places = {value: place for place, value in enumerate(_parameters(stand_ins, database))}
    slots = [(places.get(each), each) for each in parameters]
    if any(place is None and _TIME.match(str(each)) for place, each in slots):
        raise TypeError("A prepared query must take each of its times as an argument.")

    def run(arguments: Sequence[Any]) -> list[Row]:
        given = _parameters(arguments, database)
        bound = tuple(each if place is None else given[place] for place, each in slots)
        ready, own = copy(compiler), rows.all()
        vars(ready).update(connection=connections[database], as_sql=lambda: (sql, bound))
        vars(own.query).update(get_compiler=lambda *_, **__: ready)
        return list(own)

    return run
