"""Queries that are asked many times a second. Building one costs several times running it."""

from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import QuerySet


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
