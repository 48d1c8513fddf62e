"""Asking for advice, giving it, and filtering the consultations."""

from collections.abc import Sequence

import django_filters
from django import forms
from django.http import QueryDict

from dashboard.views.fields import LONGEST_TEXT, ONE_EACH, Prose, VersionedForm, choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.consult.advice import ASSESSMENTS, CONFIDENCES, Advice
from stalework.consult.items import split_items
from stalework.consult.redaction import redact
from stalework.models import Consultation, Gap
from stalework.models.consultations import ConsultationQuerySet
from stalework.queries.consultations import prompt_for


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


class PromptsForm(forms.Form):
    def __init__(self, data: QueryDict | None, *, gaps: Sequence[Gap]) -> None:
        super().__init__(data)
        for gap in gaps:
            label, prompt = f"Prompt for {gap.key} in {gap.spec}", prompt_for(gap)
            self.fields[f"prompt_{gap.pk}"] = Prose(label, rows=6, required=True, initial=prompt)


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


class ConsultationFilter(ProjectFilterSet):
    search_fields = ("goal__key", "goal__summary", "gap__key", "gap__question")

    state = django_filters.ChoiceFilter(
        label="State",
        choices=[("person", "Needs a person"), *Consultation.State.choices],
        method="in_state",
        empty_label="Any state",
    )
    outcome = django_filters.ChoiceFilter(
        label="Outcome", choices=Consultation.Outcome.choices, empty_label="Any outcome"
    )
    purpose = django_filters.ChoiceFilter(
        label="Purpose",
        choices=choices_of(Consultation.Purpose.values),
        empty_label="Any purpose",
    )

    def in_state(self, rows: ConsultationQuerySet, name: str, state: str) -> ConsultationQuerySet:
        return rows.needing_person() if state == "person" else rows.filter(state=state)
