"""What the API's views are built on."""

from datetime import datetime
from typing import Any, ClassVar, TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone
from rest_framework.exceptions import NotFound
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from dashboard.api.access import Caller
from dashboard.api.bodies import LengthRequired, check_storable
from stalework.models import Project, Role
from stalework.models.watched import Watched
from stalework.services.refusals import RefusedError

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item", bound=Watched)
MOST_NAMED = 10


# Views have comments in place of docstrings here, since the schema would inherit those.
class ProjectAPIView(GenericAPIView[Any]):
    # Every role may read. This is the least role that may do anything else.
    write_role: ClassVar[str] = Role.REVIEWER

    caller: Caller
    project: Project
    now: datetime

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        check_storable(kwargs)
        super().initial(request, *args, **kwargs)
        if request.META.get("QUERY_STRING"):
            check_storable(request.query_params.dict())
        if request.META.get("HTTP_TRANSFER_ENCODING") and request.stream is None:
            raise LengthRequired
        self.now = timezone.now()

    def read_body(self, shape: type[BaseSerializer[Any]]) -> Any:
        """The validated body."""
        return self._validated(shape, self.request.data)

    def read_query(self, shape: type[BaseSerializer[Any]]) -> Any:
        """The validated query string. An empty value counts as absent, unless it may be blank."""
        return self._validated(shape, self.request.query_params)

    def _validated(self, shape: type[BaseSerializer[Any]], data: Any) -> Any:
        serializer = shape(data=data, context={"now": self.now})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def find(self, rows: QuerySet[Row], **lookup: Any) -> Row:
        """One of `rows`, which the caller has limited to the project, or a 404."""
        if row := rows.filter(**lookup).first():
            return row
        name = " ".join(map(str, lookup.values()))
        raise NotFound(f"There is no {rows.model._meta.verbose_name} {name} in {self.project}.")

    def find_all(self, rows: QuerySet[Item], keys: list[str], *, field: str) -> list[Item]:
        """The items with these ids, which `field` of the body gave, or a 400."""
        found = {item.key: item for item in rows.filter(key__in=keys)}
        if unknown := [key for key in keys if key not in found]:
            names = ", ".join(unknown[:MOST_NAMED])
            raise RefusedError(f"{self.project} has no {rows.model.kind} {names}.", field=field)
        return [found[key] for key in dict.fromkeys(keys)]

    def show(self, shape: type[BaseSerializer[Any]], row: object, status: int = 200) -> Response:
        return Response(shape(row, context={"now": self.now}).data, status=status)

    def show_page(self, shape: type[BaseSerializer[Any]], rows: QuerySet[Any]) -> Response:
        """One page of `rows`, whose order has to be total."""
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(shape(page, many=True, context={"now": self.now}).data)
