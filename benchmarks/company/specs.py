"""Workflow indexes with many gaps, and texts that are far too long."""

import json
import resource
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.company.lab import Lab, Row
from benchmarks.timing import seconds

GAPS = (1_250, 2_500, 5_000)
NEARLY_LINEAR = 1.2
LONG_ROW, LONG_DESCRIPTION = 8_000_000, 5_000_000


def measure(lab: Lab) -> Iterator[Row]:
    call = lab.install().call
    taken, megabytes, problem = call(f"{__name__}:long_row")
    yield Row(
        "One 8 MB row in an index",
        f"{taken:.2f} s and {megabytes:.0f} MB: {problem}",
        "",
        "A quick, clear refusal",
        taken < 1 and "index.md" in problem and "line 12 " in problem,
    )
    size = call(f"{__name__}:long_description")
    yield Row(
        "A 5 MB description", f"A panel of {size / 1000:.0f} kB", "", "Bounded", size < 100_000
    )
    times = call(f"{__name__}:first_patrols", sizes=GAPS)
    growth = times[-1] / times[0]
    yield Row(
        f"First patrol with `--write`, {' / '.join(f'{gaps:,}' for gaps in GAPS)} gaps",
        f"{' / '.join(f'{each:.1f}' for each in times)} s, {growth:.1f} times",
        f"{GAPS[-1] // GAPS[0]} times the gaps",
        "Linear",
        growth <= NEARLY_LINEAR * GAPS[-1] / GAPS[0],
    )


def first_patrols(sizes: list[int]) -> list[float]:
    """After a small one, which pays for the imports."""
    times = []
    for gaps in (10, *sizes):
        index = _write_spec(Path(f"with-{gaps}"), gaps)
        times.append(_patrol(index.parents[2])[0])
        written = index.read_text().count("| escalated |")
        refined = index.with_name("spec.md").read_text().count("[CLARIFICATION: ")
        if (written, refined) != (gaps * 2 // 5, gaps // 5):
            raise RuntimeError(f"Of {gaps} gaps, {written} were flagged and {refined} refined")
    return times[1:]


def long_row() -> tuple[float, float, str]:
    """The patrol's time, its process's peak memory, and what it reports."""
    _patrol(_write_spec(Path("short-row"), 1).parents[2])
    taken, problems = _patrol(_write_spec(Path("long-row"), 1, "ab " * (LONG_ROW // 3)).parents[2])
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, " ".join(problems)


def long_description() -> int:
    """The size of the bead's panel."""
    from django.test import Client

    from stalework.models import Bead, User

    export = Path("long-description/.beads/issues.jsonl")
    export.parent.mkdir(parents=True)
    bead = {"id": "app-1", "status": "in_progress", "updated_at": datetime.now(UTC).isoformat()}
    export.write_text(json.dumps(bead | {"description": "a" * LONG_DESCRIPTION}) + "\n")
    _patrol(export.parents[1])
    client, stored = Client(SERVER_NAME="127.0.0.1"), Bead.objects.get()
    client.force_login(User.objects.create_superuser("lead@example.com"))
    panel = client.get(f"/beads/{stored.pk}/", headers={"HX-Request": "true"})
    if (panel.status_code, len(stored.description)) != (200, LONG_DESCRIPTION):
        raise RuntimeError("The bead was not stored whole, or has no panel")
    return len(panel.content)


def _patrol(root: Path) -> tuple[float, list[str]]:
    from stalework.services.patrol import patrol
    from stalework.services.projects.settings import register

    now, problems = datetime.now(UTC), list[str]()
    project = register(root.resolve(), write=True, now=now)
    return seconds(lambda: problems.extend(map(str, patrol(project, now=now).problems))), problems


def _write_spec(root: Path, gaps: int, question: str = "What limits the export") -> Path:
    """Of five gaps two are new, one is at the warning level, and two are stale."""
    rows = "".join(
        f"| Important | G-{n:04} | {question} {n}? | pending | Iter {n % 5 + 1} |\n"
        for n in range(gaps)
    )
    folder = root / "specs" / "001-feature"
    folder.mkdir(parents=True)
    (folder / "spec.md").write_text("# Feature Specification: Export\n")
    (folder / "index.md").write_text(
        "## Priority Loop State\n\n| Field | Value |\n|---|---|\n| Loop Status | clarifying |\n"
        "| Current Iteration | 5 / 10 |\n\n## Gap Priority Queue\n\n"
        f"| Priority | Gap ID | Question | Status | First Seen |\n|---|---|---|---|---|\n{rows}"
    )
    return folder / "index.md"
