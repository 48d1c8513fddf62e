"""Taking a form or a button's click, and saying how it went."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, QueryDict
from django.views.decorators.http import require_http_methods

from stalework.services.refusals import RefusedError

FORM_METHODS = ["GET", "HEAD", "POST"]
form_page = require_http_methods(FORM_METHODS)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def status_of(*forms: BaseForm) -> int:
    failed = any(form.errors for form in forms)
    return HTTPStatus.UNPROCESSABLE_ENTITY if failed else HTTPStatus.OK


@contextmanager
def reporting(request: HttpRequest, success: str) -> Iterator[None]:
    """Say how a button's action went, where there is no form to carry an error."""
    try:
        yield
    except RefusedError as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, success)


@contextmanager
def refusals(form: BaseForm) -> Iterator[None]:
    """Turn a service's refusal into an error on `form`, which keeps what was typed."""
    try:
        yield
    except RefusedError as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))
