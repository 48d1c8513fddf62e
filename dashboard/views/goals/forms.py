"""What reviewers type about goals and consultations."""

from typing import Any

from django import forms

from dashboard.forms.fields import ProseField, choices_of
from stalework.consult.advice import ASSESSMENTS, CONFIDENCES, Advice
from stalework.consult.redaction import redact
from stalework.consult.reply import split_items

LONGEST_TEXT = 20_000
ONE_EACH = "One on each line. To put code under a step, number the steps."


class Prose(ProseField):
    def __init__(self, label: str, *, rows: int = 2, **options: Any) -> None:
        defaults = {"required": False, "max_length": LONGEST_TEXT}
        super().__init__(label=label, widget=forms.Textarea({"rows": rows}), **defaults | options)


class VersionedForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)

    def move_to(self, version: int) -> None:
        """Once the person has been told of a conflict, sending the form again goes through."""
        self.data = {**{name: self.data.get(name) for name in self.fields}, "version": version}


class DecisionForm(VersionedForm):
    note = Prose("Note", rows=3)


class GuidanceForm(VersionedForm):
    approach = Prose("Approach", rows=3, required=True)
    steps = Prose("Steps", rows=5, help_text=ONE_EACH)
    pattern = forms.CharField(label="Design pattern", required=False, max_length=LONGEST_TEXT)

    def clean_steps(self) -> list[str]:
        return split_items(self.cleaned_data["steps"])


class RequestForm(VersionedForm):
    prompt = Prose("Exactly what will be sent", rows=20, required=True)

    def clean_prompt(self) -> str:
        prompt: str = self.cleaned_data["prompt"]
        if (safe := redact(prompt)) != prompt:
            self.data = {"version": self.data.get("version"), "prompt": safe}
            raise forms.ValidationError(
                "Something that looks like a credential was replaced with [REDACTED]. "
                "Nothing was sent. Check the prompt, and send it again."
            )
        return prompt


class AnswerForm(forms.Form):
    """The sections of a consultant's reply."""

    assessment = forms.ChoiceField(
        label="Their five-whys", required=False, choices=[("", "No view"), *choices_of(ASSESSMENTS)]
    )
    diagnosis = Prose("What they are missing")
    root_cause = Prose("Actual root cause")
    approach = Prose("Recommended approach", rows=3, required=True)
    why_it_works = Prose("Why it will work")
    why_failed = Prose("Why earlier attempts failed")
    steps = Prose("Steps", rows=4, help_text=ONE_EACH)
    pattern = forms.CharField(label="Design pattern", required=False, max_length=LONGEST_TEXT)
    pattern_use = Prose("Why it fits, with an example")
    architecture = Prose("Architecture", help_text="The layer, dependencies and connections.")
    constraints = Prose("Constraints", help_text="How the approach meets them.")
    confidence = forms.ChoiceField(choices=choices_of(CONFIDENCES), initial="medium")
    rationale = Prose("Why that confidence")
    risks = Prose("Risks", help_text="One on each line.")

    def advice(self) -> Advice:
        lists = {name: split_items(self.cleaned_data[name]) for name in ("steps", "risks")}
        return Advice(**self.cleaned_data | lists)
