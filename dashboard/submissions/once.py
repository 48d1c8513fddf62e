"""A form is acted on once, and its result is a page that can be reloaded."""

import logging
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from dashboard.middleware import Handler
from dashboard.submissions import origin
from dashboard.submissions.receipts import Receipt, Ticket
from stalework.locks import exclusive

logger = logging.getLogger(__name__)


def forms_once(get_response: Handler) -> Handler:
    """It stands outside the session and CSRF middleware, whose cookies are part of an answer.

    A browser drops the answer to the first of two clicks, and with it the session that it began.
    """

    def answer(request: HttpRequest) -> HttpResponse:
        if origin.RESULT_PARAMETER in request.GET:
            if request.method != "POST":
                return _result_page(request)
            # A form with no action posts to the address of the result that it stands on.
            query = origin.without_result(request.get_full_path()).partition("?")[2]
            request.META["QUERY_STRING"], request.GET = query, QueryDict(query)
        if origin.is_form_post(request) and (key := origin.form_key(request)):
            return _submit(request, Ticket.of(key, _contents(request)), get_response)
        return get_response(request)

    return answer


def _contents(request: HttpRequest) -> object:
    fields = sorted(each for each in request.POST.lists() if each[0] != origin.TOKEN_FIELD)
    return request.get_full_path(), fields, request.headers.get("HX-Request")


def _submit(request: HttpRequest, ticket: Ticket, get_response: Handler) -> HttpResponse:
    # On SQLite each name is a file that stays, so forms share a few hundred.
    with exclusive(f"form-{ticket.name[:2]}", wait=True):
        receipt = ticket.receipt(now=timezone.now())
        if receipt and _is_sender(request, receipt):
            response = receipt.response()
            for cookie in receipt.cookies:
                response.cookies.load(cookie)
        else:
            response = get_response(request)
            if not _is_done(request, response):
                return response
            try:
                ticket.keep(_receipt(request, response), now=timezone.now())
            except DatabaseError:
                logger.exception("The answer to %s was not kept.", request.path)
                return response
    if response.status_code != HTTPStatus.OK or "HX-Request" in request.headers:
        return response
    page = origin.page_of_form(request)
    joint = "&" if "?" in page else "?"
    onward = HttpResponseRedirect(f"{page}{joint}{origin.RESULT_PARAMETER}={ticket}")
    onward.cookies = response.cookies
    return onward


def _is_done(request: HttpRequest, response: HttpResponse) -> bool:
    """Django's own views answer 200 when they show a form again, or ask for a confirmation."""
    context = getattr(response, "context_data", None) or {}
    asks = "form" in context or "adminform" in context
    was_turned_back = origin.UNSENT_COOKIE in response.cookies
    failed = response.status_code >= HTTPStatus.BAD_REQUEST
    return not (asks or was_turned_back or failed or response.streaming)


def _receipt(request: HttpRequest, response: HttpResponse) -> Receipt:
    session = request.session.session_key or ""
    return Receipt(
        status=response.status_code,
        headers=dict(response.headers),
        cookies=[cookie.OutputString() for cookie in response.cookies.values()],
        content=response.content,
        user=request.session.get(SESSION_KEY),
        new_session="" if session == _session_cookie(request) else session,
        csrf_cookie=_csrf_cookie(request),
    )


def _is_sender(request: HttpRequest, receipt: Receipt) -> bool:
    """Whether this is who sent the form, and they have not signed out since."""
    user = _user_in(_session_cookie(request))
    if user and user == receipt.user:
        return True
    is_same_browser = _csrf_cookie(request) == receipt.csrf_cookie
    return is_same_browser and _user_in(receipt.new_session) == receipt.user


def _result_page(request: HttpRequest) -> HttpResponse:
    """Once the result is gone, and for anyone else, the page that its form was on."""
    if "X-Live" in request.headers:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    receipt = Ticket.parse(request.GET[origin.RESULT_PARAMETER]).receipt(now=timezone.now())
    if not receipt or receipt.user != _user_in(_session_cookie(request)):
        return HttpResponseRedirect(origin.without_result(request.get_full_path()))
    response = receipt.response()
    add_never_cache_headers(response)
    return response


def _user_in(session_key: str) -> str | None:
    user: str | None = SessionStore(session_key).get(SESSION_KEY)
    return user


def _session_cookie(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def _csrf_cookie(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")
