"""Accounts, which only a superuser touches, and memberships."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from stalework.admin.scope import BY_PROJECT, ScopedAdmin, signed_in
from stalework.admin.site import site
from stalework.models import Membership, Project, User
from stalework.services.people.accounts import (
    check_can_deactivate,
    find_user,
    remove_member,
    save_standing,
    set_role,
)
from stalework.services.people.leaving import token_notices
from stalework.services.refusals import RefusedError


class OneAccountEach(forms.ModelForm[User]):
    def clean_email(self) -> str:
        email = User.objects.normalize_email(self.cleaned_data["email"])
        if find_user(email) not in (None, self.instance):
            raise forms.ValidationError("This address already has an account.")
        return email


class NewUserForm(OneAccountEach, AdminUserCreationForm):
    class Meta:
        model = User
        fields = ("email",)


class UserForm(OneAccountEach, UserChangeForm[User]):
    class Meta:
        model = User
        fields = ("email",)

    def clean_is_active(self) -> bool:
        is_active: bool = self.cleaned_data["is_active"]
        try:
            if not is_active:
                check_can_deactivate(self.instance)
        except RefusedError as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        return is_active

    def clean_time_zone(self) -> str:
        name: str = self.cleaned_data["time_zone"]
        if name not in available_timezones():
            raise forms.ValidationError("Enter a time zone such as UTC or Europe/Lisbon.")
        return name


@admin.register(User, site=site)
class UserAdmin(ScopedAdmin, auth_admin.UserAdmin[Any]):
    """An account is switched off and never deleted, so that the history still names someone."""

    allows = ("add", "change")
    form, add_form = UserForm, NewUserForm
    list_display = ("email", "name", "is_active", "is_superuser", "last_login")
    list_filter = ("is_active", "is_superuser")
    search_fields = ("email", "name")
    ordering = ("email",)
    filter_horizontal = ()
    add_fieldsets = ((None, {"fields": ("email", "name", "password1", "password2")}),)
    fieldsets = (
        (None, {"fields": ("email", "name", "password", "is_active", "is_superuser")}),
        ("Alerts", {"fields": ("time_zone", "daily_summary")}),
        ("Kept by Stalework", {"fields": ("joined_at", "last_login")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.all() if signed_in(request).is_superuser else User.objects.none()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return signed_in(request).is_superuser

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        """Nobody can lock themselves out, so one superuser always remains."""
        own = ("is_active", "is_superuser") if obj == request.user else ()
        return ("joined_at", "last_login", *own)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if {"is_active", "is_superuser"} & set(form.changed_data):
            now = timezone.now()
            save_standing(obj, by=signed_in(request), now=now)
            for project in Project.objects.order_by("pk"):
                for notice in token_notices(project, user=obj, since=now):
                    self.message_user(request, f"{project}: {notice}", messages.WARNING)
        super().save_model(request, obj, form, change)


@admin.register(Membership, site=site)
class MembershipAdmin(ScopedAdmin):
    allows = ("change", "delete")
    list_display = ("user", "project", "role", "alerts")
    list_filter = (BY_PROJECT, "role", "alerts")
    search_fields = ("user__email", "user__name")

    def has_add_permission(self, request: HttpRequest) -> bool:
        """A project's admin invites people, and accepting proves who owns the address."""
        return signed_in(request).is_superuser

    def get_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("project", "user", "role", *(("alerts", "least_severity") if obj else ()))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        """Each member chooses their own alerts."""
        return ("project", "user", "alerts", "least_severity") if obj else ()

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        by, now = signed_in(request), timezone.now()
        obj.pk = set_role(obj.project, user=obj.user, role=obj.role, by=by, now=now).pk

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        remove_member(obj.project, user=obj.user, by=signed_in(request), now=timezone.now())
