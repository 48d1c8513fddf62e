"""What a posted form says of itself: its key, and the page that it was on."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, QueryDict
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.http import escape_leading_slashes, url_has_allowed_host_and_scheme

TOKEN_FIELD = "csrfmiddlewaretoken"
KEY_FIELD = "form_key"
PAGE_FIELD = "form_page"
RESULT_PARAMETER = "form_result"
UNSENT_COOKIE = "stalework_unsent"
"""Marks a form that was turned back. The script then puts back what was typed, and removes it."""


def is_form_post(request: HttpRequest) -> bool:
    return request.method == "POST" and not request.path.startswith("/api/")


def form_key(request: HttpRequest) -> str:
    """Tells one drawing of a form from the next. Empty if the client sent nothing that does.

    Django masks the CSRF token anew for each page, so it serves. The site's script sends the
    cookie's token, which is shorter and never changes, and so adds a key of its own.
    """
    token = request.POST.get(TOKEN_FIELD, "")
    return request.POST.get(KEY_FIELD) or (token if len(token) == CSRF_TOKEN_LENGTH else "")


def page_shown(request: HttpRequest) -> str:
    """The page on which the answer to this request appears, as a GET would fetch it."""
    if request.method == "POST":
        return page_of_form(request)
    if "_page_shown" not in vars(request):  # Each row of a list may have a form.
        around = request.headers.get("HX-Current-URL", "")
        page = around if is_own(request, around) else request.get_full_path()
        vars(request)["_page_shown"] = without_result(page)
    return str(vars(request)["_page_shown"])


def page_of_form(request: HttpRequest) -> str:
    """Failing all else, the form is taken to be at the address that it posts to."""
    named = (request.POST.get(PAGE_FIELD, ""), request.headers.get("Referer", ""))
    own = (address for address in named if is_own(request, address))
    return without_result(next(own, request.get_full_path()))


def is_own(request: HttpRequest, address: str) -> bool:
    hosts = {request.get_host(), urlsplit(settings.STALEWORK_BASE_URL).netloc}
    is_whole = address.startswith(("/", "http://", "https://")) and address.isprintable()
    return is_whole and url_has_allowed_host_and_scheme(address, hosts)


def without_result(address: str) -> str:
    """The path and the query alone."""
    parts = urlsplit(address)
    query = QueryDict(parts.query, mutable=True)
    query.pop(RESULT_PARAMETER, None)
    return escape_leading_slashes(parts.path or "/") + (f"?{query.urlencode('/')}" if query else "")
