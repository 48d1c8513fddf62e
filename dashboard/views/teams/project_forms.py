"""Forms on a project's pages."""

from django import forms
from django.utils.text import slugify

from stalework.models import Role
from stalework.models.people import MEMBER_ROLES
from stalework.services.people.tokens import LONGEST_NAME


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput({"autofocus": True}))
    slug = forms.SlugField(
        label="Short name",
        max_length=80,
        required=False,
        help_text="For commands and addresses. Leave it empty to have it made from the name.",
    )

    def clean_slug(self) -> str:
        name = self.cleaned_data.get("name", "")
        slug: str = self.cleaned_data["slug"] or slugify(name)[:80]
        if name and not slug:
            raise forms.ValidationError("Give a short name of Latin letters, digits and hyphens.")
        return slug


class PathForm(forms.Form):
    path = forms.CharField(
        label="Folder on the server",
        required=False,
        max_length=4096,
        help_text="The full path of a checkout. Empty it to stop reading from the server.",
    )
    write = forms.BooleanField(label="Write decisions back to this checkout", required=False)


class BranchForm(forms.Form):
    branch = forms.CharField(
        required=False,
        max_length=255,
        help_text="Only a checkout on this branch can mark items as gone.",
    )


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=MEMBER_ROLES, initial=Role.REVIEWER)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME, help_text="Who or what will use it.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.AGENT)
