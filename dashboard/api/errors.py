"""Turns refusals into responses: `{"field": ["why"]}`, or `{"detail": "why"}`."""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from rest_framework import status
from rest_framework.exceptions import APIException, NotAuthenticated, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from stalework.services.refusals import ConflictError, RefusedError

logger = logging.getLogger(__name__)


class Conflict(APIException):
    status_code = status.HTTP_409_CONFLICT


class Unavailable(APIException):
    status_code = status.HTTP_503_SERVICE_UNAVAILABLE
    default_detail = "The database is busy or cannot be reached. Try again."


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ConflictError):
        error = Conflict(str(error))
    elif isinstance(error, RefusedError):
        why: dict[str, Any] = {error.field: [str(error)]} if error.field else {"detail": str(error)}
        error = ValidationError(why)
    elif isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed a request: %s", error)
        error = Unavailable()
    elif isinstance(error, NotAuthenticated):
        error.detail = NotAuthenticated("Send the header `Authorization: Bearer TOKEN`.").detail
    return exception_handler(error, context)
