"""Reads request bodies, and refuses what a database could not store."""

import gzip
import json
import math
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, NoReturn

from django.conf import settings
from rest_framework import status
from rest_framework.exceptions import (
    APIException,
    ParseError,
    UnsupportedMediaType,
    ValidationError,
)
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from dashboard.settings.api import MEGABYTE
from stalework.repository.files import UNSTORABLE

DEEPEST = 32
DROPPED_MB = 256
"""A body that is further over its limit than this is not waited for."""
LARGEST_NUMBER = 2**63 - 1

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""


class LengthRequired(APIException):
    status_code = status.HTTP_411_LENGTH_REQUIRED
    default_detail = "Send the body with a Content-Length header, not in chunks."


class TooLarge(APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE


class AlwaysJSON(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class StorableJSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        request = (parser_context or {})["request"]
        body = read_body(request, limit="STALEWORK_MAX_BODY_MB")
        try:
            data = json.loads(body)
        except RecursionError:
            raise ParseError(f"The body is nested more than {DEEPEST} levels deep.") from None
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from error
        check_storable(data)
        return data


def read_body(request: Request, *, limit: str) -> bytearray:
    """The body, unpacked. `limit` names the setting that holds its largest size."""
    megabytes = getattr(settings, limit)
    body = bytearray()
    if request.stream is None:
        return body
    if int(request.META["CONTENT_LENGTH"]) > megabytes * MEGABYTE:
        _refuse_size(request, limit)
    stream = _unpacked(request)
    try:
        while chunk := stream.read(MEGABYTE):
            body += chunk
            if len(body) > megabytes * MEGABYTE:
                _refuse_size(request, limit)
    except (OSError, EOFError, zlib.error) as error:
        raise ParseError(f"The body cannot be read: {error}.") from error
    return body


def _refuse_size(request: Request, limit: str) -> NoReturn:
    """Most clients read no answer until they have sent all, so the rest is taken and dropped."""
    megabytes = getattr(settings, limit)
    if int(request.META["CONTENT_LENGTH"]) <= (megabytes + DROPPED_MB) * MEGABYTE:
        with suppress(OSError):
            while request.stream and request.stream.read(MEGABYTE):
                pass
    raise TooLarge(f"The body is over {megabytes} MB. The server's {limit} sets the limit.")


def _unpacked(request: Request) -> Any:
    encoding = request.META.get("HTTP_CONTENT_ENCODING", "").strip().lower()
    if encoding == "gzip":
        return gzip.GzipFile(fileobj=request.stream, mode="rb")
    if encoding in ("", "identity"):
        return request.stream
    raise UnsupportedMediaType(encoding, "Send the body as it is, or with Content-Encoding: gzip.")


def check_storable(value: object, place: Place = ()) -> None:
    """Raise a 400 that names the first value that cannot be kept."""
    if isinstance(value, str):
        if UNSTORABLE.search(value):
            refuse(place, "Text cannot hold NUL or half of a surrogate pair.")
    elif isinstance(value, float):
        if not math.isfinite(value):
            refuse(place, "A number has to be finite.")
    elif isinstance(value, int):
        if abs(value) > LARGEST_NUMBER:
            refuse(place, "This number is too large.")
    elif len(place) > DEEPEST:
        refuse(place[:1], f"This is nested more than {DEEPEST} levels deep.")
    elif isinstance(value, dict):
        for key, each in value.items():
            check_storable(key, place)
            check_storable(each, (*place, key))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            check_storable(each, (*place, index))


def refuse(place: Place, why: str) -> NoReturn:
    """Raise a 400 in the shape that nested serializers give theirs."""
    detail: Any = [why] if place else {"detail": why}
    for step in reversed(place):
        detail = {str(step): detail}
    raise ValidationError(detail)
