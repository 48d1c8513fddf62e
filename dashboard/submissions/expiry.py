"""A form whose session or CSRF token has expired leads back to the page that it was on."""

from datetime import timedelta
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.encoding import escape_uri_path

from dashboard.middleware import Handler
from dashboard.submissions import origin
from dashboard.views.panels import is_htmx

TIME_TO_SIGN_IN = timedelta(hours=1)


def back_to_the_form(get_response: Handler) -> Handler:
    """Django would come back to the address that was posted to, which may take no GET."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if origin.is_form_post(request) and _is_signed_out(request):
            # Signing out leads there too, but with no page to come back to.
            target = urlsplit(response.get("Location", ""))
            if target.query and target.path in (settings.LOGIN_URL, reverse("admin:login")):
                return _by_way_of_sign_in(request)
        # The form named no page, and the guess was wrong.
        is_return = request.COOKIES.get(origin.UNSENT_COOKIE) == escape_uri_path(request.path)
        if is_return and response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            return redirect("inbox")
        return response

    return answer


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Nothing is done. One of the site's own forms gets another try, with a new token."""
    sender = request.headers.get("Origin")
    is_own = not sender or origin.is_own(request, sender)
    if is_own and _is_signed_out(request):
        return _by_way_of_sign_in(request)
    get_token(request)
    page = origin.page_of_form(request)
    is_form = origin.TOKEN_FIELD in request.POST and not is_htmx(request)
    # With no cookie at all, they may be switched off, and the form would come back for ever.
    if is_own and is_form and request.COOKIES:
        messages.warning(request, "That form had expired, so nothing was saved. Send it again.")
        return _unsent(request, HttpResponseRedirect(page))
    context = {"page": page, "is_own": is_own}
    return _unsent(request, render(request, "403_csrf.html", context, status=HTTPStatus.FORBIDDEN))


def _is_signed_out(request: HttpRequest) -> bool:
    """And has asked for something that needs an account."""
    match = request.resolver_match
    needs_account = match is not None and getattr(match.func, "login_required", True)
    return needs_account and not request.user.is_authenticated


def _by_way_of_sign_in(request: HttpRequest) -> HttpResponse:
    if is_htmx(request):
        return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
    messages.warning(
        request, "Your sign-in had expired, so nothing was saved. Sign in, and send the form again."
    )
    return _unsent(request, redirect_to_login(origin.page_of_form(request)))


def _unsent(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    response.set_cookie(
        origin.UNSENT_COOKIE,
        urlsplit(origin.page_of_form(request)).path,
        max_age=TIME_TO_SIGN_IN,
        secure=settings.SESSION_COOKIE_SECURE,
        samesite="Lax",
    )
    return response
