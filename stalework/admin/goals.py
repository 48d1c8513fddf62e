"""Goals and their iterations."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from stalework.admin.entries import VERDICT, EntryAdmin, EntryForm, PartInline
from stalework.admin.fields import MeasureField, NamesField, RecordsField
from stalework.admin.scope import BY_PROJECT, signed_in, start_of
from stalework.admin.site import site
from stalework.forms import seen_versions, summarize
from stalework.goal_forms import GoalsForm, choose_goals
from stalework.models import Goal, Iteration
from stalework.repository.snapshot import FiveWhys, Snippet
from stalework.rules.goals import RESULTS
from stalework.services.refusals import RefusedError


class IterationForm(forms.ModelForm[Iteration]):
    result = forms.ChoiceField(required=False)
    value = MeasureField(required=False, widget=forms.TextInput({"size": 6}))
    files = NamesField(required=False)  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        results = dict.fromkeys(["", *RESULTS, self.instance.result])
        choices = [(result, result.replace("_", " ") or "---------") for result in results]
        self.fields["result"] = forms.ChoiceField(required=False, choices=choices)

    def clean_number(self) -> int:
        """The loop may have reported this iteration since the page was opened."""
        number: int = self.cleaned_data["number"]
        taken = Iteration.objects.filter(goal=self.instance.goal_id, number=number)
        if taken.exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(f"Iteration {number} is already recorded.")
        return number


class IterationInline(PartInline):
    model = Iteration
    form = IterationForm
    fields = ("number", "result", "value", "approach", "why", "files", "at")


class GoalForm(EntryForm):
    target = MeasureField(required=False)
    current = MeasureField(required=False)
    five_whys = RecordsField(FiveWhys)
    snippets = RecordsField(Snippet, label="Code snippets")

    class Meta:
        help_texts = {
            "source_severity": "Critical, high, medium or low.",
            "source_status": "Achieved, completed, cancelled, deferred and the like end the goal.",
        }

    def clean_source_status(self) -> str:
        """The rules know `not_achieved`; people also type `Not achieved`."""
        return "_".join(self.cleaned_data["source_status"].lower().replace("-", " ").split())


@admin.register(Goal, site=site)
class GoalAdmin(EntryAdmin):
    form = GoalForm
    list_display = (
        "key",
        start_of("summary"),
        "project",
        "status",
        "iteration",
        "pattern",
        "level",
        "reason",
    )
    list_filter = (BY_PROJECT, "level", "pattern")
    search_fields = ("key", "summary", "blockers")
    actions = ("decide",)
    inlines = (IterationInline,)
    facts = (
        "summary", "source_severity", "source_status", "command", "target", "direction",
        "current", "iteration", "last_iteration_at", "five_whys", "convergence", "blockers",
        "snippets",
    )  # fmt: skip
    derived = ("pattern", *VERDICT, "guidance", "deferred_at", "goal_path", "progress_path")

    @admin.action(description="Decide selected goals", permissions=["change"])
    def decide(self, request: HttpRequest, goals: QuerySet[Goal]) -> HttpResponse | None:
        if seen := request.POST.get("seen"):
            goals = self.get_queryset(request).filter(pk__in=seen_versions(seen))
        try:
            form = GoalsForm(request.POST if seen else None, goals=choose_goals(goals))
        except RefusedError as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
            return None
        if not (results := form.apply(by=signed_in(request), now=timezone.now())):
            context = {"opts": self.opts, "title": form.title, "form": form}
            page = "admin/stalework/goal/decide.html"
            return TemplateResponse(request, page, self.admin_site.each_context(request) | context)
        self.message_user(request, f"{summarize(results, 'goal')}.")
        for each in results:
            if each.reason:
                self.message_user(request, f"{each.goal.key}: {each.reason}", messages.WARNING)
        return None
