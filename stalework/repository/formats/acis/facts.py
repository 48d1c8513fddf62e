"""One goal, put together from its goal file and its progress file."""

import math
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import asdict, replace

from stalework.repository.formats.acis.document import Node
from stalework.repository.report import quoted
from stalework.repository.snapshot import (
    FiveWhys,
    GoalFacts,
    IterationFacts,
    Measure,
    PastConsultation,
    Snippet,
)
from stalework.rules.goals import ENDED_STATUSES, RESULTS, meaning_of

_ENDING_MEASUREMENTS = ("achieved", "verified_acceptable", "deferred", "met", "passed")
"""A measurement that is `done` or a `success` has only been made."""
_DIRECTIONS: dict[str, Literal["lower", "higher"]] = {
    "lower": "lower", "lt": "lower", "lte": "lower", "zero": "lower", "reduction": "lower",
    "higher": "higher", "gt": "higher", "gte": "higher",
}  # fmt: skip


def goal_facts(name: str, goal: Node, progress: Node) -> GoalFacts:
    """Either document may be missing. Measurements in the progress file are the later ones."""
    source, detection = goal.get("source"), goal.get("detection")
    measurement = progress.get("currentMeasurement")
    summary, listed = goal.get("progress"), goal.nothing()
    if isinstance(summary.value, list):
        summary, listed = listed, summary
    metric = _primary_metric(goal)
    entries = [
        *summary.get("history").items(),
        *listed.items(),
        *progress.get("iterations").items(),
    ]
    _report_unknown_results(entries)
    episodes = [
        *summary.get("iteration_episodes").items(),
        *progress.get("iterationEpisodes").items(),
    ]
    iterations = _merged(
        [
            *map(_episode, episodes),
            *(_measured(entry, metric) for entry in summary.get("metrics_history").items()),
            *map(_iteration, entries),
        ]
    )
    counts = (
        summary.get("iterations").count(),
        goal.get("current_iteration").count(),
        progress.get("currentIteration", "current_iteration").count(),
        iterations[-1].number if iterations else 0,
    )
    analyses = _latest_analyses(progress)

    measured = measurement.get("status").word()

    def latest(key: str, *others: Measure | None) -> Measure | None:
        """A measurement that is yet to be made has only the values that its file began with."""
        own = measurement.get(key).measure()
        return _first(*others, own) if measured == "pending" else _first(own, *others)

    def either(*keys: str) -> Node:
        found = progress.get(*keys)
        return goal.get(*keys) if found.value is None else found

    return GoalFacts(
        id=name,
        summary=source.get("original_comment").text() or either("summary", "description").text(),
        severity=source.get("severity").word() or either("severity").word(),
        status=_status(summary.get("status"), progress.get("status"), measured=measured),
        command=detection.get("command", "primary_command").text()
        or measurement.get("command").text(),
        target=latest("targetValue", _target(goal, metric)),
        direction=_direction(goal, metric, measurement.get("direction"), either("direction")),
        unmet=measured in ("not_achieved", "error"),
        checkpoint=_unanswered(progress),
        current=latest(
            "currentValue",
            *(iteration.value for iteration in reversed(iterations)),
            summary.get("current_count").measure(),
        ),
        iteration=max(count or 0 for count in counts),
        iterations=iterations,
        last_iteration_at=max((step.at for step in iterations if step.at), default=None),
        five_whys=_five_whys(analyses),
        convergence=either("convergence", "convergenceStatus").word()
        or next(filter(None, (entry.get("convergence").word() for entry in analyses)), ""),
        blockers=either("blockers").text(),
        snippets=tuple(filter(None, map(_snippet, either("snippets", "codeSnippets").items()))),
        consultations=_consultations(progress),
    )


def _first(*values: Measure | None) -> Measure | None:
    return next((value for value in values if value is not None), None)


def _status(*stated: Node, measured: str) -> str:
    statuses = [word for node in stated if (word := node.word())]
    if measured in _ENDING_MEASUREMENTS or measured not in ENDED_STATUSES:
        statuses.append(measured)
    ranked = sorted(statuses, key=lambda word: (word not in ENDED_STATUSES, word != "blocked"))
    return next(iter(ranked), "")


def _direction(goal: Node, metric: str, *stated: Node) -> Literal["", "lower", "higher"]:
    """As it is stated, or as the metric's comparison or the type of the target implies."""
    target = goal.get("target")
    for node in (*stated, target.get("direction")):
        word = node.word().removesuffix("_is_better")
        if word in ("lower", "higher"):
            return _DIRECTIONS[word]
        if word:
            message = f"is {quoted(node.value)}, but should be lower or higher. It is not used."
            node.complain(message, warning=True)
    implying = [entry.get("comparison") for entry in _metrics(goal, metric)] + [target.get("type")]
    return next((_DIRECTIONS[node.word()] for node in implying if node.word() in _DIRECTIONS), "")


def _unanswered(progress: Node) -> str:
    return "\n".join(
        entry.get("question").text() or "A checkpoint has no answer"
        for entry in progress.get("checkpoints").items()
        if not entry.get("userResponse", "user_response").text() and entry.value
    )


def _report_unknown_results(entries: list[Node]) -> None:
    """Each word once, where it last stands."""
    results = {result.word(): result for result in (entry.get("result") for entry in entries)}
    for word, result in results.items():
        if word and word not in RESULTS:
            meaning = meaning_of(word)
            taken = f"It is read as {meaning}." if meaning else "It counts as no success."
            message = f"is {quoted(word)}, an unknown result. {taken} Use {', '.join(RESULTS)}."
            result.complain(message, warning=True)


def _metrics(goal: Node, metric: str) -> list[Node]:
    entries = goal.get("detection").get("verifiable_metrics").items()
    return [entry for entry in entries if entry.get("metric_id").text() == metric]


def _primary_metric(goal: Node) -> str:
    named = goal.get("target").get("primary_metric").text()
    metrics = goal.get("detection").get("verifiable_metrics").items()
    return named or next((metric.get("metric_id").text() for metric in metrics), "")


def _target(goal: Node, metric: str) -> Measure | None:
    target = goal.get("target")
    kind = target.get("type").word()
    percent = target.get("reduction_percent").measure()
    baseline = goal.get("baseline").get("count").measure()
    reduced = None
    if isinstance(percent, float) and isinstance(baseline, float):
        reduced = baseline * (100 - percent) / 100
        reduced = reduced if math.isfinite(reduced) else None
    expected = (entry.get("expected_value").measure() for entry in _metrics(goal, metric))
    return _first(
        reduced if kind == "reduction" else None,
        target.get("count").measure(),
        0.0 if kind == "zero" else None,
        *expected,
        reduced,
    )


def _iteration(entry: Node) -> IterationFacts | None:
    given = entry.get("number", "iteration")
    if given.value is None and entry.value is not None:
        entry.complain("has no iteration number, so it is not read.")
    if (number := given.count()) is None:
        return None
    return IterationFacts(
        number=number,
        result=entry.get("result").word(),
        value=entry.get("value", "count", "currentValue").measure(),
        approach=entry.get("approach", "action").text(),
        why=entry.get("why", "notes").text(),
        files=tuple(entry.get("filesModified", "files_modified").text().splitlines()),
        at=entry.get("timestamp").time(),
    )


def _episode(entry: Node) -> IterationFacts | None:
    """ACIS's own iterations have no value; its summary of each has."""
    iteration = _iteration(entry)
    after = entry.get("metricDelta", "metric_delta").get("after").measure()
    return iteration and replace(iteration, value=after)


def _measured(entry: Node, metric: str) -> IterationFacts | None:
    iteration = _iteration(entry)
    metrics = entry.get("metrics")
    if not metric and isinstance(metrics.value, dict) and len(metrics.value) == 1:
        (metric,) = metrics.value
    value = metrics.get(metric)
    value = value.get("value") if isinstance(value.value, dict) else value
    return iteration and replace(iteration, value=_first(value.measure(), iteration.value))


def _merged(entries: Iterable[IterationFacts | None]) -> tuple[IterationFacts, ...]:
    """Entries with one number add up to one iteration; where they differ, the later one holds."""
    merged: dict[int, IterationFacts] = {}
    for entry in filter(None, entries):
        known = {
            name: value for name, value in asdict(entry).items() if value not in (None, "", ())
        }
        merged[entry.number] = replace(merged.get(entry.number, entry), **known)
    return tuple(merged[number] for number in sorted(merged))


def _latest_analyses(progress: Node) -> list[Node]:
    entries = progress.get("fiveWhysAnalyses").items()
    numbered = [(entry.get("iteration").count() or 0, entry) for entry in entries]
    latest = max((number for number, _ in numbered), default=0)
    return [entry for number, entry in numbered if number == latest and entry.value]


def _five_whys(analyses: list[Node]) -> tuple[FiveWhys, ...]:
    read = (
        FiveWhys(
            iteration=entry.get("iteration").count(),
            perspective=entry.get("perspective").word(),
            problem=entry.get("problem").text(),
            root_cause=entry.get("rootCause", "root_cause").text(),
            fix_plan=entry.get("fixPlan", "fix_plan").text(),
        )
        for entry in analyses
    )
    return tuple({analysis.perspective: analysis for analysis in read}.values())


def _snippet(entry: Node) -> Snippet | None:
    if isinstance(entry.value, str):
        return Snippet(code=entry.text())
    code = entry.get("code").text()
    path, language = entry.get("path", "file").text(), entry.get("language").text()
    return Snippet(path=path, language=language, code=code) if code else None


def _consultations(progress: Node) -> tuple[PastConsultation, ...]:
    """The list, or else the single `stuck_consultation` that some loops keep."""
    entries = list(progress.get("stuck_consultations").items())
    return tuple(
        PastConsultation(
            iteration=iteration,
            at=entry.get("timestamp", "triggered_at").time(),
            root_cause=entry.get("new_root_cause", "diagnosis").text(),
            approach=entry.get("recommended_approach").text(),
            confidence=entry.get("confidence").word(),
        )
        for entry in entries or [progress.get("stuck_consultation")]
        for iteration in [entry.get("triggered_at_iteration", "iteration_when_triggered").count()]
        if iteration is not None
    )
