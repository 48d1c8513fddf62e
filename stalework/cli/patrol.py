"""`stalework patrol`: one whole round, for cron and for use with no workers."""

from typing import TYPE_CHECKING

import click
import msgspec

from stalework.cli.database import find_project, open_database
from stalework.cli.options import json_option
from stalework.cli.output import (
    BAD_INPUT,
    print_json,
    print_notice,
    print_problems,
    print_table,
    print_text,
    show_progress,
)
from stalework.repository.snapshot import Problem
from stalework.rules.verdict import counted

if TYPE_CHECKING:
    from stalework.models import Project
    from stalework.services.patrol import Report


@click.command("patrol")
@click.option("--project", "slug", metavar="SLUG", help="Only this project.")
@click.option("--dry-run", is_flag=True, help="Print what it would do, and change nothing.")
@json_option
def command(slug: str | None, dry_run: bool, as_json: bool) -> None:
    """Sync local paths, sweep once, and finish the alerts, consultations and write-backs."""
    open_database()
    from stalework.models import Project

    projects = [find_project(slug)] if slug else list(Project.objects.all())
    if not projects:
        print_notice("There is no project yet. Register one with `stalework sync PATH`.")
    reports = {project: _patrol(project, dry_run=dry_run) for project in projects}
    if not dry_run:
        _finish(reports)
    problems = [problem for report in reports.values() for problem in report.problems]
    print_problems(problems)
    if as_json:
        print_json([_as_json(project, report, dry_run) for project, report in reports.items()])
    else:
        for project, report in reports.items():
            _print(project, report, dry_run)
    if not all(problem.warning for problem in problems):
        raise SystemExit(BAD_INPUT)


def _patrol(project: "Project", *, dry_run: bool = False) -> "Report":
    """A patrol that fails must not keep the other projects from theirs, nor hold the mail."""
    from django.utils import timezone

    from stalework.services.patrol import Report, patrol

    try:
        with show_progress() as progress:
            now = timezone.now()
            return patrol(project, now=now, dry_run=dry_run, wait=True, progress=progress)
    except Exception as error:
        message = f"Its patrol failed ({type(error).__name__}: {error}). Run it again."
        return Report(ran=False, problems=[Problem(path=project.slug, message=message)])


def _finish(reports: dict["Project", "Report"]) -> None:
    """Consult, write the advice back, and send one message for all of it."""
    from django.utils import timezone

    from stalework.alerts.outbox import deliver, gathering
    from stalework.models import Consultation
    from stalework.queries.alerts import mail_health
    from stalework.services.consultations import due_consultations, run_consultation
    from stalework.services.projects.replays import due_replays, run_replay
    from stalework.services.pruning import prune

    projects = list(reports)
    due = Consultation.objects.filter(pk__in=due_consultations(timezone.now()))
    consulted = set()
    for consultation in due.filter(project__in=projects).select_related("project"):
        run_consultation(consultation.pk)
        consulted.add(consultation.project)
    for project in consulted:
        again = _patrol(project)
        reports[project].events.extend(again.events)
        reports[project].problems.extend(() if again.ran else again.problems)
    deliver(now=timezone.now(), wait=True)
    prune(now=timezone.now())
    for project in due_replays(timezone.now()).filter(pk__in=[each.pk for each in projects]):
        run_replay(project, now=timezone.now())
    if not (health := mail_health(projects)).ok:
        print_notice(health.text)
    elif gathering(timezone.now()).filter(project__in=projects).exists():
        print_notice(
            "Some alerts wait, since their recipient has just had an email. "
            "A worker or a later patrol sends them."
        )


def _print(project: "Project", report: "Report", dry_run: bool) -> None:
    specs = _specs_of_gaps(project, report)
    rows = [
        (e.kind or "project", f"{specs.get(e.gap_id, '')} {e.subject}".lstrip(), e.action, e.text)
        for e in report.events
    ]
    title = f"{project.slug} (dry run: nothing was changed)" if dry_run else project.slug
    if rows:
        print_table(("Kind", "Item", "Would be" if dry_run else "Action", "Why"), rows, title)
    elif report.ran and (failing := project.changes.failing().count()):
        print_text(f"{title}: writing still fails for {counted(failing, 'change')}.")
    elif report.ran:
        print_text(f"{title}: nothing new to do.")


def _specs_of_gaps(project: "Project", report: "Report") -> dict[int | None, str]:
    """A gap's id is unique only within its spec."""
    if not any(event.gap_id for event in report.events):
        return {}
    return dict(project.gaps.values_list("pk", "spec__key"))


def _as_json(project: "Project", report: "Report", dry_run: bool) -> dict[str, object]:
    return {
        "project": project.slug,
        "dry_run": dry_run,
        "actions": [
            {"kind": e.kind, "subject": e.subject, "action": e.action, "reason": e.text}
            for e in report.events
        ],
        "problems": [msgspec.structs.asdict(problem) for problem in report.problems],
    }
