"""Goals and their iterations into the database."""

import msgspec

from stalework.models import Goal, Iteration
from stalework.repository.snapshot import GoalFacts, Measure, Reading
from stalework.services import consultations, history
from stalework.services.batches import assign, batch_transaction, batches
from stalework.services.goals.sampling import is_another_run, start_afresh, take_sample
from stalework.services.sources.intake import Intake, digest

GOALS_AT_ONCE = 100


def ingest_goals(intake: Intake, reading: Reading[GoalFacts]) -> None:
    project, now, goals = intake.project, intake.now, reading.items
    ours = project.goals.present().filter(source=intake.source)
    known = dict(ours.values_list("key", "digest"))
    changed = (facts for facts in goals if digest(facts) != known.get(facts.id))
    for batch in batches(changed, GOALS_AT_ONCE):
        with batch_transaction(project.pk):
            stored = {
                goal.key: goal for goal in project.goals.filter(key__in=[f.id for f in batch])
            }
            for facts in batch:
                goal = stored.get(facts.id)
                if goal and _is_outdated(facts, goal, intake):
                    continue
                if goal and is_another_run(goal, facts):
                    goal = start_afresh(goal, facts, now)
                _store_goal(goal or Goal(project=project, key=facts.id), facts, intake)
            history.touch(project.pk)
    missing = known.keys() - {facts.id for facts in goals}
    for keys in batches(missing if intake.prune else ()):
        with batch_transaction(project.pk):
            unseen = ours.filter(key__in=keys)
            gone = [g for g in unseen if not intake.is_damaged(g.goal_path, g.progress_path)]
            history.record_all([history.event(goal, "gone", now=now) for goal in gone])
            ours.filter(pk__in=[g.pk for g in gone]).update(gone_at=now, due_at=now, digest="")


def _is_outdated(facts: GoalFacts, goal: Goal, intake: Intake) -> bool:
    if is_another_run(goal, facts):
        at, known = facts.last_iteration_at, goal.last_iteration_at
        is_newer = bool(at and known and at > known)
        is_this_run_earlier = intake.pushed and facts.edition == goal.edition
        return not is_newer and (is_this_run_earlier or not intake.believed)
    if goal.digest and not facts.gauge and _is_half(facts, goal, intake):
        return True
    if not intake.believed:
        return facts.iteration <= goal.iteration
    return intake.pushed and bool(goal.digest) and facts.iteration < goal.iteration


def _is_half(facts: GoalFacts, goal: Goal, intake: Intake) -> bool:
    """Whether one of its two files gave nothing. A bad value in a file holds nothing back."""
    if intake.is_damaged(goal.goal_path) and not facts.goal_path:
        return True
    if not intake.is_damaged(goal.progress_path) or any(each.result for each in facts.iterations):
        return False
    return facts.iteration < goal.iteration or goal.iterations.exclude(result="").exists()


def _store_goal(goal: Goal, facts: GoalFacts, intake: Intake) -> None:
    """Iterations are only added or corrected: the count is never reset."""
    as_read = digest(facts)
    if facts.gauge:
        facts = take_sample(goal, facts, intake.now)
    elif facts.iteration >= goal.iteration:
        has_moved = facts.iteration > goal.iteration
        seen_at = intake.now if has_moved else goal.last_iteration_at
        goal.last_iteration_at = facts.last_iteration_at or seen_at
        if has_moved and goal.pk:
            goal.running_at = goal.last_iteration_at  # It was seen to run.
        goal.iteration, goal.current = facts.iteration, facts.current
    assign(
        goal,
        source=intake.source,
        gone_at=None,
        due_at=intake.now,
        digest=as_read,
        summary=facts.summary,
        source_severity=facts.severity[:255],
        source_status=facts.status[:255],
        command=facts.command,
        target=goal.target if facts.target is None else facts.target,
        direction=facts.direction,
        unmet=facts.unmet,
        checkpoint=facts.checkpoint,
        five_whys=msgspec.to_builtins(facts.five_whys) or goal.five_whys,
        convergence=facts.convergence[:255] or goal.convergence,
        blockers=facts.blockers or ("" if facts.gauge else goal.blockers),
        snippets=msgspec.to_builtins(facts.snippets) or ([] if facts.gauge else goal.snippets),
        goal_path=facts.goal_path,
        progress_path=facts.progress_path,
        gauge=facts.gauge.value,
        metric=facts.metric[:255],
        edition=facts.edition[:32],
        folder=facts.folder,
        advice_note=facts.advice_note,
        can_stop=facts.can_stop,
    )
    goal.save()
    values = _values(goal, facts)
    iterations = {
        each.number: Iteration(
            goal=goal,
            number=each.number,
            result=each.result[:255],
            value=values.get(each.number),
            approach=each.approach,
            why=each.why,
            files=list(each.files),
            at=each.at,
        )
        for each in facts.iterations
    }
    Iteration.objects.bulk_create(
        iterations.values(),
        update_conflicts=True,
        unique_fields=["goal", "number"],
        update_fields=["result", "value", "approach", "why", "files", "at"],
    )
    if facts.consultations:
        consultations.import_past(goal, facts.consultations, now=intake.now)


def _values(goal: Goal, facts: GoalFacts) -> dict[int, Measure | None]:
    """By iteration. Of a loop that keeps only its latest value, each read shows one more."""
    given = {each.number: each.value for each in facts.iterations if each.value is not None}
    if facts.gauge:
        return dict(given)
    seen = dict(goal.iterations.values_list("number", "value")) if facts.iterations else {}
    if not given and facts.current is not None:
        seen[facts.iteration] = facts.current
    return seen | given
