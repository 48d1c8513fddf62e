"""A company's stalled work, inserted in bulk. 0.1.0 runs this too, and stores what it knows."""

import random
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, connections, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.repository import SEED, WORDS
from stalework.models import Project, User

BEADS, STALLED, AGENTS, RUNS = 200, 100, 10, 5
"""Of each team."""
PARTS = ("repository", "beads", "specs", "goals")
HAS_RUNS = "run" in apps.all_models["stalework"]


def seed(teams: int, projects: int) -> dict[str, str]:
    """The cookies of someone who is in every project, and of someone who is in the first."""
    now, dice = timezone.now(), random.Random(SEED)
    with transaction.atomic():
        made = [_project(number, now) for number in range(projects)]
        for team in range(teams):
            _team(made[team % projects], team, dice, now)
        for project in made:
            _recount(project, now)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # As its autovacuum soon would.
            cursor.execute("VACUUM ANALYZE")
    return {"all": _cookie("lead", made, now), "first": _cookie("member", made[:1], now)}


def count_queries(cookie: str, paths: list[str]) -> dict[str, int]:
    client, counts = Client(SERVER_NAME="127.0.0.1", HTTP_COOKIE=cookie), {}
    for path in paths:
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        counts[path] = len(queries)
    return counts


def _insert(name: str, rows: list[dict[str, Any]], **shared: Any) -> list[int]:
    """Their ids. `bulk_create` would prepare every default of every row."""
    model, database = apps.get_model("stalework", name), connections["default"]
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    usual = [
        (f, f.name, f.get_db_prep_save(shared.get(f.name, f.get_default()), database))
        for f in fields
    ]
    values = [
        [f.get_db_prep_save(row[key], database) if key in row else v for f, key, v in usual]
        for row in rows
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    table = f"{model._meta.db_table} ({columns})"
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for each in values:
                    copy.write_row(each)
        else:
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
    return sorted(model.objects.order_by("-pk").values_list("pk", flat=True)[: len(rows)])


def _project(number: int, now: datetime) -> Project:
    project = Project.objects.create(slug=f"app-{number}", name=f"App {number}", patrolled_at=now)
    sources = [{"key": part, "part": part} for part in PARTS]
    _insert("Source", sources, project=project.pk, state="current", synced_at=now, read_at=now)
    days = [{"day": now.date() - timedelta(days=back), "beads": back} for back in range(1, 30)]
    _insert("Tally", days, project=project.pk)
    return project


def _team(project: Project, team: int, dice: random.Random, now: datetime) -> None:
    """Half of its beads are stalled: seven in ten with an agent that has gone, the rest alone."""
    names = [f"agent-{number}-{team}" for number in range(AGENTS)]
    gone = {"state": "exited", "heartbeat_at": now - timedelta(hours=3), "through_site": True}
    agents = _insert("Agent", [{"name": name} for name in names], project=project.pk, **gone)
    rows = []
    for number in range(BEADS):
        idle = now - timedelta(hours=dice.uniform(4, 140))
        row = {
            "key": f"t{team}-{number}",
            "title": " ".join(dice.choices(WORDS, k=6)).capitalize(),
            "created_at": idle - timedelta(hours=dice.uniform(1, 50)),
            "updated_at": idle,
        }
        if number < STALLED:
            holder = names[number % AGENTS] if number < 0.7 * STALLED else ""
            row |= {"assignee": holder, "level": "stale", "stalled_since": idle}
            row |= {"cause": "dead" if holder else "nobody", "reason": "Idle for over 4 hours"}
        else:
            row |= {"status": "closed", "closed_at": idle}
        rows.append(row)
    source = project.sources.get(key="beads").pk
    beads = _insert("Bead", rows, project=project.pk, source=source, due_at=None)
    escalations = [_escalation(beads[at], rows[at], dice) for at in range(STALLED)]
    _insert("Escalation", escalations, project=project.pk, kind="bead")
    if HAS_RUNS:
        place = {"project": project.pk, "folder": f"/srv/team-{team}"}
        # Ahead of the clock, so that it stays in touch while the pages are measured.
        [machine] = _insert("Machine", [{"name": "ci"}], heard_at=now + timedelta(hours=1), **place)
        runs = [{"key": f"run-{each}", "agent": each} for each in agents[:RUNS]]
        step = {"state": "working", "tool": "shell", "line": "make test", "tool_since": now}
        _insert("Run", runs, machine=machine, program="codex", **place, **step)


def _escalation(pk: int, bead: dict[str, Any], dice: random.Random) -> dict[str, Any]:
    opened_at = bead["stalled_since"] + timedelta(hours=1)
    return {
        **{name: bead[name] for name in ("title", "cause", "reason", "stalled_since")},
        "bead": pk,
        "subject": bead["key"],
        "holder": bead["assignee"],
        "severity": dice.randrange(3),
        "holds_up": dice.randrange(4 if bead["assignee"] else 18),
        "opened_at": opened_at,
        "decided_at": opened_at + timedelta(hours=dice.random()) if dice.random() < 0.1 else None,
        "suggestion": "release",
        "suggestion_reason": "Nobody is at work on it, and it has no commits",
    }


def _recount(project: Project, now: datetime) -> None:
    if HAS_RUNS:
        from stalework.services.projects.counts import recount
    else:
        from stalework.services.counts import recount  # type: ignore[import-not-found,no-redef]
    recount(project, now=now)


def _cookie(name: str, projects: list[Project], now: datetime) -> str:
    user = User.objects.create_user(f"{name}@example.com", joined_at=now - timedelta(days=1))
    _insert(
        "Membership", [{"project": each.pk} for each in projects], user=user.pk, role="reviewer"
    )
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
