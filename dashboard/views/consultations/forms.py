"""Asking for advice, giving it, and filtering the consultations."""

from collections.abc import Sequence

import django_filters
from django import forms
from django.http import QueryDict

from dashboard.views.consultations.fields import Items, prefilled
from dashboard.views.fields import LONGEST_TEXT, Prose, VersionedForm, choices_of
from dashboard.views.lists import ProjectFilterSet
from stalework.consult.advice import ASSESSMENTS, CONFIDENCES, Advice
from stalework.consult.redaction import redact
from stalework.models import Consultation, Gap
from stalework.models.consultations import ConsultationQuerySet
from stalework.queries.consultations import prompt_for


class PromptForm(forms.Form):
    """What is sent is what the person saw, so a prompt that needs redacting is shown again."""

    def clean(self) -> None:
        prompts = {name: text for name, text in self.cleaned_data.items() if isinstance(text, str)}
        for name, prompt in prompts.items():
            if (safe := redact(prompt)) != prompt:
                self.data = {**{each: self.data.get(each) for each in self.fields}, name: safe}
                self.add_error(
                    name,
                    "Something that looks like a credential was replaced with [REDACTED]. "
                    "Nothing was sent. Check the prompt, and send it again.",
                )


class RequestForm(PromptForm, VersionedForm):
    prompt = prefilled(Prose("Exactly what will be sent", rows=20, required=True))


class PromptsForm(PromptForm):
    def __init__(self, data: QueryDict | None, *, gaps: Sequence[Gap]) -> None:
        super().__init__(data)
        for gap in gaps:
            label, prompt = f"Prompt for {gap.key} in {gap.spec}", prompt_for(gap)
            field = Prose(label, rows=6, required=True, initial=prompt)
            self.fields[f"prompt_{gap.pk}"] = prefilled(field)


class SeenForm(VersionedForm):
    version = forms.IntegerField(widget=forms.HiddenInput, required=False)


class AnswerForm(SeenForm):
    """The sections of a consultant's reply."""

    assessment = forms.ChoiceField(
        label="Their five-whys", required=False, choices=[("", "No view"), *choices_of(ASSESSMENTS)]
    )
    diagnosis = Prose("What they are missing")
    root_cause = Prose("Actual root cause")
    approach = Prose("Recommended approach", rows=3, required=True)
    why_it_works = Prose("Why it will work")
    why_failed = Prose("Why earlier attempts failed")
    steps = Items("Steps", rows=4)
    pattern = forms.CharField(label="Design pattern", required=False, max_length=LONGEST_TEXT)
    pattern_use = Prose("Why it fits, with an example")
    architecture = Prose("Architecture", help_text="The layer, dependencies and connections.")
    constraints = Prose("Constraints", help_text="How the approach meets them.")
    confidence = forms.ChoiceField(choices=choices_of(CONFIDENCES), initial="medium")
    rationale = Prose("Why that confidence")
    risks = Items("Risks")

    def advice(self) -> Advice:
        return Advice(**{name: self.cleaned_data[name] for name in Advice.__struct_fields__})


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
