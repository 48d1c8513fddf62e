"""The loops that people run, as their own files show them."""

import json
import os

from stalework.consult.advice import Advice
from stalework.demo.stage import Moments, Stage, minutes
from stalework.demo.tracker import write
from stalework.repository.times import format_time
from stalework.services import consultations


def _save(stage: Stage, path: str, text: str) -> None:
    """These files have no times but their own."""
    write(stage.root / path, text)
    os.utime(stage.root / path, (stage.now.timestamp(),) * 2)


def ralph_runs_away(stage: Stage) -> Moments:
    """Its counter races, and the checkout stays as it is."""
    yield minutes(540)
    started = format_time(stage.now)
    counts = {540: 1, 485: 4, 430: 7, 330: 190, 180: 620, 5: 1104}
    for before_end, iteration in counts.items():
        if iteration > 1:
            yield minutes(before_end)
        if iteration <= 7:
            _save(stage, "tests/test_refunds.py", f"# Cases so far: {iteration}\n")
        _save(stage, ".claude/ralph-loop.local.md", (
            f"---\nactive: true\niteration: {iteration}\nmax_iterations: 0\n"
            f'completion_promise: "COVERED"\nstarted_at: "{started}"\n---\n\n'
            "Ralph loop: cover every branch of the refund code\n\n"
            "Add tests until coverage of refunds/ is 100%, then output the promise COVERED.\n"
        ))  # fmt: skip


def stories_fall_quiet(stage: Stage) -> Moments:
    """The script reached its limit, which leaves no trace."""
    titles = (
        "Add a wishlist table", "Save a product to the wishlist", "Show the wishlist page",
        "Share a wishlist by link", "Move a wish to the basket", "Mail when a wish is on sale",
    )  # fmt: skip
    for done, before_end in enumerate((660, 640, 620, 600), 1):
        yield minutes(before_end)
        stories = [
            {"id": f"US-{number:03}", "title": title, "passes": number <= done}
            for number, title in enumerate(titles, 1)
        ]
        plan = {"project": "Wishlists", "branchName": "ralph/wishlists", "userStories": stories}
        plan["description"] = "let customers save and share products"
        _save(stage, "scripts/ralph/prd.json", json.dumps(plan, indent=2))
        log = "".join(f"## {story['id']}\n- Done\n---\n" for story in stories[:done])
        _save(stage, "scripts/ralph/progress.txt", f"# Ralph Progress Log\n{log}")


def experiments_recover(stage: Stage) -> Moments:
    """A plateau, advice, and a new best."""
    rows = [(0.412, "keep", "baseline"), (0.371, "keep", "add the search history")]
    rows += [(0.372 + n % 5 / 500, "discard", f"learning rate {n + 2}e-4") for n in range(12)]

    def log(count: int) -> None:
        table = "commit\tval_loss\tstatus\tdescription\n"
        for commit, (loss, status, text) in enumerate(rows[:count], 0xA41C90E):
            table += f"{commit:x}\t{loss:.3f}\t{status}\t{text}\n"
        _save(stage, "ranking/results.tsv", table)

    yield minutes(1200)
    _save(stage, "ranking/program.md", "Before each experiment, read stalework-advice.md.\n")
    log(2)
    yield minutes(900)
    log(14)
    yield minutes(660)
    asked = stage.project.goals.get(key="ranking:results.tsv").consultations.needing_person().get()
    advice = Advice(approach="Leave the learning rate, and try new features.", confidence="high")
    consultations.answer_consultation(asked, advice=advice, **stage.decision)
    yield minutes(600)
    rows += [(0.374, "discard", "add the time of day"), (0.338, "keep", "add the returns")]
    log(16)


SHOP = (ralph_runs_away, stories_fall_quiet, experiments_recover)
