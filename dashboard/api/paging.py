"""Pages of a list, without the cost of counting it."""

from typing import Any

from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

PAGE = 100
LONGEST_PAGE = 1000


class PageQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(
        default=PAGE, min_value=1, max_value=LONGEST_PAGE, help_text="How many to return."
    )
    offset = serializers.IntegerField(
        default=0, min_value=0, max_value=10**9, help_text="How many to pass over."
    )


class Paging(BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = PageQuery(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        limit, offset = query.validated_data["limit"], query.validated_data["offset"]
        rows = list(queryset[offset : offset + limit + 1])
        self.next = None
        if len(rows) > limit:
            self.next = replace_query_param(request.build_absolute_uri(), "offset", offset + limit)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": ["string", "null"], "format": "uri"}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": following},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "in": "query",
                "description": field.help_text,
                "schema": {
                    "type": "integer",
                    "default": field.default,
                    "minimum": field.min_value,
                    "maximum": field.max_value,
                },
            }
            for name, field in PageQuery().fields.items()
            if isinstance(field, serializers.IntegerField)
        ]
