"""A project's API tokens."""

from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.views.access import fetch, fetch_project, user_of
from dashboard.views.lists import paginate
from dashboard.views.people.forms import TokenForm
from dashboard.views.posting import form_page, posted, refusals
from dashboard.views.projects.tabs import render_tab
from stalework.models import Role, Token
from stalework.services.people.tokens import create_token, revoke_token


@never_cache
@form_page
def tokens(request: HttpRequest, slug: str) -> HttpResponse:
    """A new secret is in this one answer. A redirect would have to store it somewhere."""
    project = fetch_project(request, slug, Role.ADMIN)
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        with refusals(form):
            _, secret = create_token(
                project, **form.cleaned_data, by=user_of(request), now=timezone.now()
            )
            form = TokenForm()
    page = paginate(request, project.tokens.order_by(F("revoked_at").desc(nulls_first=True), "-pk"))
    return render_tab(request, project, "people/tokens.html", form=form, secret=secret, page=page)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = fetch(request, Token.objects.all(), pk, Role.ADMIN)
    revoke_token(token, by=user_of(request), now=timezone.now())
    messages.success(request, f"The {token} no longer works.")
    return redirect("project-tokens", token.project.slug)
