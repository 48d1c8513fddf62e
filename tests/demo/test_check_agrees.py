import json
from datetime import timedelta

from click.testing import CliRunner

from stalework.cli.main import cli
from stalework.demo import build_demo
from stalework.models import Project
from stalework.rules.causes import Cause
from stalework.services.patrol import patrol
from tests.conftest import NOW


def checked(root, now):
    printed = CliRunner().invoke(cli, ["check", str(root), "--json", "--now", now.isoformat()])
    found = json.loads(printed.stdout)
    return {
        (kind, row.get("spec"), row["id"]): row
        for kind in ("gaps", "goals", "beads")
        for row in found[kind]
    }


def patrolled(root, now):
    """By a new project, which like `check` has heard from no agent and no reviewer."""
    project = Project.objects.create(slug=f"{root.name}-{now:%d}", name=root.name, path=str(root))
    patrol(project, now=now)
    return {
        (f"{item.kind}s", item.spec.key if item.kind == "gap" else None, item.key): item
        for items in (project.gaps, project.goals, project.beads)
        for item in items.flagged()
    }


def test_check_and_the_patrol_agree_on_the_demos_repositories(db, tmp_path):
    build_demo(tmp_path, now=NOW)
    compared = set()

    for root in sorted((tmp_path / "demo-repositories").iterdir()):
        for now in (NOW, NOW + timedelta(days=8)):
            rows, items = checked(root, now), patrolled(root, now)

            assert rows.keys() == items.keys()
            for key, row in rows.items():
                item = items[key]
                assert (row["level"], row["escalate"]) == (
                    item.level,
                    item.escalation_set.exists(),
                ), key
                # The patrol adds what it knows of a bead's holder, and of a goal's ladder.
                assert item.reason.startswith(row["reason"]) or item.cause == Cause.REDISCOVERY
                compared.add((key[0], row["level"]))

    assert compared >= {
        *(("gaps", "stale"), ("gaps", "warning"), ("goals", "stale"), ("goals", "warning")),
        ("beads", "stale"),
    }
