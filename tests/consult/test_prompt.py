from dataclasses import replace

import pytest

from stalework.consult.cases import GapCase, GoalCase, Tried
from stalework.consult.condensing import CONTEXT_TOKENS, estimate_tokens
from stalework.consult.prompt import case_of, gap_context, gap_prompt, goal_context, goal_prompt
from stalework.consult.reply import UnreadableReplyError, parse_reply

CASE = GoalCase(
    key="G1",
    title="Remove unbounded queries",
    severity="high",
    iteration=4,
    command="grep -c '.all()' app.py",
    target=0,
    current=9,
    pattern="plateau",
    history=[
        Tried(iteration=4, approach="Add a | limit", result="partial", value=9, why="Raw SQL")
    ],
    five_whys=[{"perspective": "security", "root_cause": "No owner"}],
    convergence="partial",
    blockers="Legacy reports",
    snippets=[{"path": "app.py", "language": "python", "code": "Order.objects.all()"}],
    context="A web shop",
    constraints="No downtime",
)


def test_a_short_case_is_sent_whole():
    prompt = goal_prompt(CASE)
    for part in (
        "goal G1", "after 4 iterations", "Remove unbounded queries", "Severity: high",
        "grep -c '.all()' app.py", "Target value: 0", "Current value: 9 (plateau)",
        "| 4 | Add a \\| limit | partial | 9 | Raw SQL |", "Security: No owner",
        "Convergence: partial", "Legacy reports", "```python\nOrder.objects.all()\n```",
        "A web shop", "No downtime", "#### Confidence Level",
    ):  # fmt: skip
        assert part in prompt
    assert "Left out" not in prompt


@pytest.mark.parametrize("text", ["many words " * 500, "x" * 5000, "字" * 5000, "|" * 5000])
def test_any_history_fits_the_budget_and_says_what_was_left_out(text):
    long = dict.fromkeys(("title", "severity", "context", "constraints", "earlier_advice"), text)
    history = [
        Tried(iteration=n, approach=text, result="partial", value=text, why=text)
        for n in range(1, 501)
    ]
    goal = replace(
        CASE,
        **long,
        **dict.fromkeys(("command", "target", "current", "convergence", "blockers"), text),
        history=history,
        five_whys=[{"perspective": text, "root_cause": text}] * 20,
        snippets=[{"path": text, "code": text}] * 20,
    )
    gap = GapCase(key="G-1", **long, history=history, spec=text, references=text, why_open=text)
    for context in (goal_context(goal), gap_context(gap)):
        assert estimate_tokens(context) <= CONTEXT_TOKENS
        assert "Left out for length: 49" in context
        assert "500" in context
    assert "19 code snippets" in goal_context(goal)


def test_a_credential_is_redacted_before_a_cut_could_disguise_it():
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQ" * 2000 + "\n-----END PRIVATE KEY-----"
    url = "postgres://app:" + "hunter2" * 60 + "@db"
    prompt = goal_prompt(replace(CASE, snippets=[{"code": key}], target=url, context=url))
    assert "MIIEvQ" not in prompt
    assert "hunter2" not in prompt


def test_a_gap_is_asked_about_with_its_answers():
    tried = Tried(iteration=2, approach="Tell the user", why="No wording")
    prompt = gap_prompt(GapCase(key="G-4", title="What if a card is declined?", history=[tried]))
    assert "What if a card is declined?" in prompt
    assert "Iteration 2: Tell the user (fell short: No wording)" in prompt


def test_a_prompt_that_is_sent_back_is_not_taken_for_advice():
    with pytest.raises(UnreadableReplyError):
        parse_reply(goal_prompt(CASE))


def test_a_person_is_shown_the_questions_but_not_the_reply_format():
    shown = case_of(goal_prompt(CASE) + "\nMind the cache.")
    assert "What have we missed?" in shown
    assert "Mind the cache." in shown
    assert "Confidence Level" not in shown
