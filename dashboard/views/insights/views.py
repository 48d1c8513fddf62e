"""Charts of how work has been stalling, and what helped."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from math import log

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from dashboard.templatetags.stalework import duration
from dashboard.views.access import fetch_project, visible_projects
from dashboard.views.escalations.causes import CAUSE_LABELS
from dashboard.views.insights.charts import Chart, Datum, Shape, bars, columns
from stalework.models import Consultation
from stalework.queries import insights
from stalework.queries.needless import Needless, needless_by_cause
from stalework.rules.durations import parse_duration
from stalework.rules.replay import is_quiet
from stalework.rules.verdict import counted

DAYS = 30
DECISIONS_READ = 10_000
AGENTS_SHOWN = 8
PROJECTS_SHOWN = 4
KINDS = {
    "gaps": ("Stale gaps", "red"),
    "goals": ("Stuck goals", "blue"),
    "beads": ("Stale beads", "amber"),
}
OUTCOME_TONES = {"achieved": "green", "closer": "green", "unchanged": "amber", "farther": "red"}
YOUNGEST, OLDEST, AGE_BINS = timedelta(minutes=1), timedelta(days=365), 32
AGE_TICKS = ("10m", "1h", "6h", "1d", "1w", "30d", "180d")


@require_safe
def show(request: HttpRequest) -> HttpResponse:
    slug = request.GET.get("project")
    projects = [fetch_project(request, slug)] if slug else visible_projects(request)
    now = timezone.now()
    days = insights.last_days(now, DAYS)
    decisions = insights.decision_times(projects, days, most=DECISIONS_READ)
    stalls = insights.stalls_by_agent(projects, since=now - timedelta(days=DAYS))
    advice = insights.advice_record(Consultation.objects.filter(project__in=projects))
    with_beads = insights.with_work_in_progress(projects)
    ageings = insights.ageings(with_beads[:PROJECTS_SHOWN], now=now)
    needless = needless_by_cause(projects, since=now - timedelta(days=DAYS), now=now)
    context = {
        "days": DAYS,
        "stalled": _stalled_charts(insights.stalled_by_day(projects, days), days),
        "ageings": [(each, _age_chart(each)) for each in ageings],
        "projects_left_out": len(with_beads) - len(ageings),
        "decisions": decisions,
        "decision_chart": _decision_chart(decisions, days) if decisions.count else None,
        "agent_chart": _agent_chart(stalls) if stalls else None,
        "agents_left_out": max(0, len(stalls) - AGENTS_SHOWN),
        "outcome_chart": _outcome_chart(advice.outcomes) if advice.outcomes else None,
        "advice": advice,
        "needless_chart": _needless_chart(needless) if needless else None,
        "needless": sum(each.needless for each in needless),
        "escalations": sum(each.escalations for each in needless),
    }
    return render(request, "insights/page.html", context)


def _day(day: date) -> str:
    return format_date(day, "j M")


def _day_ticks(days: Sequence[date]) -> list[Shape]:
    places = range(len(days) - 2, 0, -7)
    return [Shape(x=100 * (place + 0.5) / len(days), text=_day(days[place])) for place in places]


def _stalled_charts(
    by_kind: dict[str, list[int | None]], days: Sequence[date]
) -> list[tuple[str, Chart]]:
    """One for each kind, since beads can outnumber the rest a thousand to one."""
    charts = []
    for kind, (name, tone) in KINDS.items():
        if known := [value for value in by_kind[kind] if value is not None]:
            label = f"{name} by day: {known[0]} at first, {known[-1]} now, {max(known)} at most"
            data = [Datum(_day(day), n, tone) for day, n in zip(days, by_kind[kind], strict=True)]
            charts.append((name, columns(label, data, ticks=_day_ticks(days))))
    return charts


def _age_place(age: timedelta) -> float:
    """From 0 to 100, on a scale on which minutes and months can both be read."""
    return 100 * log(min(max(age, YOUNGEST), OLDEST) / YOUNGEST) / log(OLDEST / YOUNGEST)


def _age_chart(ageing: insights.Ageing) -> Chart:
    bins = Counter(min(int(_age_place(age) * AGE_BINS / 100), AGE_BINS - 1) for age in ageing.ages)
    percentiles = {"50th": ageing.p50, "85th": ageing.p85}
    markers = [
        Shape(x=_age_place(age), text=name) for name, age in percentiles.items() if age is not None
    ]
    data = []
    for place in range(AGE_BINS):
        passed = sum(100 * (place + 0.5) / AGE_BINS > marker.x for marker in markers)
        about = YOUNGEST * (OLDEST / YOUNGEST) ** ((place + 0.5) / AGE_BINS)
        tone = ("blue", "amber", "red")[passed]
        data.append(Datum(f"About {duration(about)} old", bins.get(place), tone))
    label = f"Age of {counted(len(ageing.ages), 'bead')} in progress in {ageing.project}"
    if markers:
        label += (
            f": {ageing.overdue} past the 85th percentile of {duration(ageing.p85)}."
            f" The 50th percentile is {duration(ageing.p50)}"
        )
    ticks = [Shape(x=_age_place(parse_duration(text)), text=text) for text in AGE_TICKS]
    return columns(label, data, ticks=ticks, markers=markers)


def _decision_chart(decisions: insights.DecisionTimes, days: Sequence[date]) -> Chart:
    seconds = [None if wait is None else wait.total_seconds() for wait in decisions.by_day]
    longest = max(wait or 0 for wait in seconds)
    return columns(
        f"Median time to decision by day; {duration(decisions.median)} over the whole period",
        [Datum(_day(day), wait, "green") for day, wait in zip(days, seconds, strict=True)],
        ticks=_day_ticks(days),
        spell=lambda value: duration(timedelta(seconds=value)),
        unit=next((unit for unit in (86_400, 3_600) if longest > unit), 60),
    )


def _agent_chart(stalls: Counter[str]) -> Chart:
    most = sorted(stalls.items(), key=lambda pair: (-pair[1], pair[0]))[:AGENTS_SHOWN]
    data = [
        Datum(Truncator(name).chars(36), count, "amber")
        if name
        else Datum("Unassigned", count, "grey")
        for name, count in most
    ]
    return bars("Stalls by agent", data)


def _needless_chart(found: Sequence[Needless]) -> Chart:
    data = [
        Datum(
            f"{CAUSE_LABELS.get(cause, cause)} ({needless:,} of {count:,})",
            100 * needless // count,
            "green" if is_quiet(needless, count) else "amber",
        )
        for cause, count, needless in found
    ]
    return bars("Needless escalations by cause", data, out_of=100, spell="{:.0f}%".format)


def _outcome_chart(outcomes: Counter[str]) -> Chart:
    data = [
        Datum(outcome.label, outcomes[outcome], OUTCOME_TONES.get(outcome, "grey"))
        for outcome in sorted(Consultation.Outcome, key=lambda each: each not in OUTCOME_TONES)
    ]
    return bars("Outcomes of consultations", data)
