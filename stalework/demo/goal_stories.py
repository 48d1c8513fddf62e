"""Fix loops with each pattern, and the advice that a person gave them."""

from collections.abc import Sequence

from stalework.consult.advice import Advice
from stalework.demo.loops import FixLoop
from stalework.demo.stage import Moments, Stage, days, minutes
from stalework.services import consultations
from stalework.services.escalations import decisions

Try = tuple[int, str, str]
"""The value measured, the approach, and why it fell short."""


def _daily(loop: FixLoop, first_day: int, tries: Sequence[Try]) -> Moments:
    """One iteration now, which is `first_day` days before the end, and one on each day after."""
    for number, each in enumerate(tries):
        if number:
            yield days(first_day - number)
        loop.attempt(*each)


def _advise(loop: FixLoop, advice: Advice) -> None:
    asked = loop.goal.consultations.needing_person().get()
    consultations.answer_consultation(asked, advice=advice, **loop.stage.decision)


def flaky_tests(stage: Stage) -> Moments:
    """Advice that helped."""
    yield days(24)
    summary, command = "Remove flaky tests", "make flaky-count"
    loop = FixLoop(stage, "P1-flaky", summary, severity="high", command=command, target=0)
    yield from _daily(loop, 24, [
        (14, "Retry each failing test once", "It hides failures, and the check ignores retries"),
        (11, "Replace sleeps with waits", "Only three tests were about timing"),
        (11, "Raise the timeouts", "The same tests fail, later"),
        (11, "Run the tests in one process", "They still fail in some orders"),
    ])  # fmt: skip
    yield days(20)
    _advise(loop, Advice(
        approach="Give each test its own cache, and clear it in a fixture.",
        assessment="disagree",
        diagnosis="The failures follow the order of the tests, not their timing.",
        root_cause="Prices stay in a module-level cache from one test to the next.",
        steps=["Move the price cache behind a fixture.", "Run the suite in random order."],
        confidence="high",
    ))  # fmt: skip
    yield days(19)
    yield from _daily(loop, 19, [
        (3, "Isolate the price cache", "Three tests share the stock cache too"),
        (0, "Isolate the stock cache", ""),
    ])  # fmt: skip


def bundle_size(stage: Stage) -> Moments:
    """Two consultations that did not help, and then the question of re-discovery."""
    yield days(10)
    summary, command = "Cut the storefront's script to 250 kB", "make bundle-kb"
    loop = FixLoop(stage, "P2-bundle", summary, severity="low", command=command, target=250)
    yield from _daily(loop, 10, [
        (410, "Remove unused exports", "Few were unused"),
        (388, "Replace the date library", "The charts bring it back in"),
        (391, "Split the script by route", "Every route needs the shared part"),
        (391, "Minify harder", "It was minified already"),
    ])  # fmt: skip
    yield days(7) - minutes(25)
    _advise(loop, Advice(approach="Load the charts only where they show.", confidence="medium"))
    yield days(6)
    yield from _daily(loop, 6, [
        (391, "Load the charts on demand", "The header's price trend is a chart"),
        (394, "Draw the price trend by hand", "The reviews widget imports the charts"),
        (394, "Load the reviews widget late", "It still counts as part of the first script"),
    ])  # fmt: skip
    yield days(4) - minutes(20)
    _advise(loop, Advice(approach="Serve the reviews from their own frame.", confidence="medium"))
    yield days(3)
    yield from _daily(loop, 3, [
        (394, "Put the reviews in a frame", "The security policy forbids frames"),
        (397, "Render the reviews on the server", "The rating form needs the widget"),
        (397, "Upgrade the widget", "The new version is no smaller"),
    ])  # fmt: skip


def unbounded_queries(stage: Stage) -> Moments:
    """A plateau, with advice of low confidence that waits for a reviewer."""
    yield days(3)
    summary, command = "Remove unbounded queries", "make lint-queries | wc -l"
    loop = FixLoop(stage, "P3-queries", summary, severity="high", command=command, target=0)
    yield from _daily(loop, 3, [
        (31, "Page the product lists", "Most queries are in orders and reports"),
        (9, "Page the order lists", "Nine remain, all in reports"),
        (9, "Limit the report queries", "The totals came out wrong, so it was reverted"),
    ])  # fmt: skip
    yield minutes(180)
    loop.attempt(9, "Cache the reports", "The queries are rarer, but still unbounded")
    causes = {
        "architecture": ("Reports add up rows in Python", "Aggregate in the database"),
        "performance": ("Each report loads every order", "Read the orders in batches"),
    }
    loop.note(
        fiveWhysAnalyses=[
            {"iteration": 4, "perspective": perspective, "rootCause": cause, "fixPlan": plan}
            | {"problem": "Nine report queries have no limit"}
            for perspective, (cause, plan) in causes.items()
        ],
        convergence="partial",
        blockers="Finance needs exact totals, so the reports cannot sample.",
        snippets=[{
            "path": "reports/sales.py",
            "language": "python",
            "code": "orders = Order.objects.all()\ntotal = sum(order.amount for order in orders)",
        }],
    )  # fmt: skip
    yield minutes(165)
    _advise(loop, Advice(
        approach="Let the database add up the totals, and stream the exports.",
        assessment="agree",
        diagnosis="A report needs every row counted, but none of them loaded.",
        steps=["Replace each `sum()` with an aggregate.", "Export with a server-side cursor."],
        confidence="low",
        rationale="Currency conversion happens in Python, and may not translate to SQL.",
        risks=["Rounding may differ by a cent. Compare last month's totals first."],
    ))  # fmt: skip


def contract_tests(stage: Stage) -> Moments:
    """It oscillates, and its consultation waits for a person."""
    yield days(3)
    summary, command = "Pass the payment provider's contract tests", "make contract-passes"
    loop = FixLoop(stage, "P4-contract", summary, severity="high", command=command, target=50)
    yield from _daily(loop, 3, [
        (29, "Send amounts as decimals", "Refunds expect cents"),
        (35, "Send amounts as cents", "Captures expect decimals"),
        (29, "Send amounts as decimals again", "Refunds broke again"),
    ])  # fmt: skip
    yield minutes(50)
    loop.attempt(35, "Send amounts as cents again", "Captures broke again")


def typed_modules(stage: Stage) -> Moments:
    """It converges, so nobody is asked."""
    yield days(4)
    summary, command = "Type-check all 50 modules", "make typed-modules"
    loop = FixLoop(stage, "P5-types", summary, severity="low", command=command, target=50)
    parts = {29: "models", 35: "services", 45: "views", 47: "commands"}
    yield from _daily(loop, 4, [(n, f"Annotate the {part}", "") for n, part in parts.items()])


def contrast(stage: Stage) -> Moments:
    """A regression, which is a warning before the threshold."""
    yield days(2)
    summary, command = "Fix low-contrast text", "make contrast-errors"
    loop = FixLoop(stage, "P6-contrast", summary, severity="medium", command=command, target=0)
    yield from _daily(loop, 2, [
        (12, "Darken the grey text", "Buttons have their own colours"),
        (19, "Darken the buttons", "Their labels fail in the dark theme now"),
    ])  # fmt: skip


def old_api(stage: Stage) -> Moments:
    """A loop that halted. Someone has seen it."""
    yield days(9)
    summary, command = "Stop calling the old stock API", "make old-stock-calls"
    loop = FixLoop(stage, "P7-stock", summary, severity="medium", command=command, target=0)
    loop.attempt(17, "Move the product page to the new API", "The warehouse jobs still call it")
    yield minutes(165)
    waiting = stage.escalations(loop.goal)
    decisions.comment(waiting, text="Its runner was shut down. Asking why.", **stage.decision)
    decisions.acknowledge(waiting, **stage.decision)


SHOP = (
    flaky_tests, bundle_size, unbounded_queries, contract_tests, typed_modules, contrast, old_api,
)  # fmt: skip
