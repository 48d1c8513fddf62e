"""Signing in, choosing a password, inviting someone and making a token."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms

from stalework.models import Role
from stalework.models.people import MEMBER_ROLES
from stalework.services.people.tokens import LONGEST_NAME

PASSWORD_RULE = "At least 8 characters, not only digits, and not a common password."


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "That email and password do not match an account.",
    }


class EmailForm(forms.Form):
    email = forms.EmailField(
        max_length=254, widget=forms.EmailInput({"autocomplete": "email", "autofocus": True})
    )


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        help_text=PASSWORD_RULE,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    confirmation = forms.CharField(
        label="Password again",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_confirmation(self) -> None:
        if self.cleaned_data["confirmation"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ. Type them again.")


class FirstAdminForm(NewPasswordForm, EmailForm):
    pass


class PlainWording(forms.Form):
    """The site's own words on Django's password fields."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_RULE
        self.fields["new_password2"].label = "New password again"
        self.fields["new_password2"].help_text = ""


class SetPasswordForm(PlainWording, auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    pass


class ChangePasswordForm(PlainWording, auth_forms.PasswordChangeForm):
    pass


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=MEMBER_ROLES, initial=Role.REVIEWER)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME, help_text="Who or what will use it.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.AGENT)
