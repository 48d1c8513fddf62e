"""Queries whose SQL is made once. Making it takes the ORM longer than the database takes to answer.

Only SQL is kept, never an answer, and it holds no id, name or time.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, wraps
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Aggregate, Model, QuerySet, Value

Row = TypeVar("Row")
Ids = list[int]
_FIRST_ID, _FIRST_TIME, _FIRST_NAME = 10**15, datetime(1901, 1, 1, tzinfo=UTC), "<stand-in>"
"""Stand-ins begin here, where no constant of a query lies."""
_TIME = re.compile(r"\d{4}-\d\d-\d\d")


def ids(rows: Iterable[Model]) -> Ids:
    return [row.pk for row in rows]


def totals(rows: QuerySet[Any], **aggregates: Aggregate) -> QuerySet[Any, Any]:
    """As `aggregate`, but a query that has not run yet."""
    together: QuerySet[Any, Any] = rows.annotate(one=Value(1)).values("one").order_by()
    found: QuerySet[Any, Any] = together.annotate(**aggregates)
    return found


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """The rows of the query that `build` returns, which must follow from its arguments alone.

    `build` is given stand-ins for times, texts and lists of ids, so it may only compare columns
    with those. Each value of another argument has its own SQL. Given a QuerySet, it runs as it is.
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
    if isinstance(argument, str):
        return str
    return range(len(argument)) if isinstance(argument, list) else argument


def _stand_in(place: int, shape: Hashable) -> object:
    if isinstance(shape, range):
        return [(place + 1) * _FIRST_ID + number for number in shape]
    if shape is str:
        return f"{_FIRST_NAME}{place}"
    moment = _FIRST_TIME + timedelta(days=place)
    return moment if shape is datetime else moment.date() if shape is date else shape


def _parameters(arguments: Sequence[Any], database: BaseDatabaseWrapper) -> list[Any]:
    """The ids, texts and times among them, as the database is given them."""
    operations, found = database.ops, list[Any]()
    for each in arguments:
        if isinstance(each, list):
            found += each
        elif isinstance(each, str):
            found.append(each)
        elif isinstance(each, datetime):
            found.append(operations.adapt_datetimefield_value(each))
        elif isinstance(each, date):
            found.append(operations.adapt_datefield_value(each))
    return found


def _compile(
    rows: QuerySet[Any, Row], stand_ins: Sequence[Any]
) -> Callable[[Sequence[Any]], list[Row]]:
    alias = rows.db
    compiler = rows.query.get_compiler(alias)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return lambda _: []
    places = {each: place for place, each in enumerate(_parameters(stand_ins, connections[alias]))}
    slots = [(places.get(each), each) for each in parameters]
    constants = [str(each) for place, each in slots if place is None]
    if any(map(_TIME.match, constants)):
        raise TypeError("A prepared query must take each of its times as an argument.")
    if any(_FIRST_NAME in each.lower() for each in constants):
        raise TypeError("A prepared query must use each of its texts as it is given.")

    def run(arguments: Sequence[Any]) -> list[Row]:
        database = connections[alias]
        given = _parameters(arguments, database)
        bound = tuple(each if place is None else given[place] for place, each in slots)
        ready = _twin(compiler, connection=database, as_sql=lambda: (sql, bound))
        query = _twin(rows.query, get_compiler=lambda *_, **__: ready)
        return list(_twin(rows, _query=query, _db=alias))

    return run


def _twin(original: Any, **changes: object) -> Any:
    """Threads share the original. Django's own clones take as long as a small query."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original), **changes)
    return twin
