"""Signing in, passwords, and the links that create an account."""

from typing import Any

from axes.utils import reset as forget_failed_sign_ins
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.forms import Form
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache

from dashboard.settings.sign_in import account_name
from dashboard.submissions.origin import is_own
from dashboard.views.access import user_of
from dashboard.views.people import forms
from dashboard.views.people.mail import mail_password_link
from dashboard.views.posting import (
    FORM_METHODS,
    form_page,
    posted,
    refusals,
    status_of,
)
from stalework.models import Project, User
from stalework.services.people import accounts, invitations

BACKEND = "django.contrib.auth.backends.ModelBackend"
METHODS = [method.lower() for method in FORM_METHODS]


class SignIn(auth_views.LoginView):
    http_method_names = METHODS
    template_name = "people/login.html"
    authentication_form = forms.SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(has_accounts=User.objects.exists(), **kwargs)


class ChangePassword(SuccessMessageMixin[Any], auth_views.PasswordChangeView):
    http_method_names = METHODS
    template_name = "people/password_change.html"
    form_class = forms.ChangePasswordForm
    success_url = reverse_lazy("inbox")
    success_message = "Your password is changed. Your other devices are signed out."


class SetPassword(
    SuccessMessageMixin[Any], auth_views.RedirectURLMixin, auth_views.PasswordResetConfirmView
):
    http_method_names = METHODS
    template_name = "people/password_set.html"
    form_class = forms.SetPasswordForm
    post_reset_login = True
    post_reset_login_backend = BACKEND
    next_page = "inbox"
    success_message = "Your password is set."

    @method_decorator(login_not_required)
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Django drops the query when it moves the link's key out of the address."""
        response = super().dispatch(request, *args, **kwargs)
        if request.method != "POST" and "Location" in response and (page := _next_page(request)):
            response["Location"] += f"?{urlencode({'next': page})}"
        return response

    def form_valid(self, form: Any) -> HttpResponse:
        forget_failed_sign_ins(username=account_name(self.request, {"username": form.user.email}))
        return super().form_valid(form)


def _next_page(request: HttpRequest) -> str:
    page = request.GET.get("next", "")
    return page if is_own(request, page) else ""


@login_not_required
@form_page
def reset_password(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not the address has an account."""
    form, page = forms.EmailForm(posted(request)), _next_page(request)
    context = {"form": form, "can_mail": settings.STALEWORK_EMAIL_CONFIGURED, "next": page}
    if form.is_valid():
        context["outcome"] = mail_password_link(form.cleaned_data["email"], next_page=page)
    return render(request, "people/password_reset.html", context, status=status_of(form))


@login_not_required
@never_cache
@form_page
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not accounts.is_first_admin_key(key):
        context = {"is_set_up": not accounts.needs_first_admin()}
        return render(request, "people/setup_dead.html", context, status=404)
    form = forms.FirstAdminForm(posted(request))
    if form.is_valid():
        with refusals(form):
            email, password = form.cleaned_data["email"], form.cleaned_data["password"]
            user = accounts.create_first_admin(email, password=password, now=timezone.now())
            auth.login(request, user, BACKEND)
            return redirect("inbox" if Project.objects.exists() else "project-create")
    page = {"form": form, "projects": Project.objects.all()}
    return render(request, "people/setup.html", page, status=status_of(form))


@login_not_required
@never_cache
@form_page
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    now = timezone.now()
    if not (offer := invitations.find_invitation(key, now=now)):
        return render(request, "people/invitation_dead.html", status=404)
    account = accounts.find_user(offer.email)
    is_theirs = account == request.user
    form = (Form if is_theirs else forms.NewPasswordForm)(posted(request))
    if form.is_valid():
        with refusals(form):
            if is_theirs:
                invitations.accept(offer, user=user_of(request), now=now)
            else:
                password = form.cleaned_data["password"]
                user = invitations.accept_as_new(offer, password=password, now=now)
                auth.login(request, user, BACKEND)
            messages.success(request, f"You have joined {offer.project}.")
            return redirect("inbox")
    context = {"form": form, "invitation": offer, "must_sign_in": account and not is_theirs}
    return render(request, "people/invitation.html", context, status=status_of(form))
