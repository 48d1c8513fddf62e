import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from stalework.consult.advice import Advice
from stalework.consult.items import join_items, split_items
from stalework.consult.reply import (
    CutOffReplyError,
    UnreadableReplyError,
    parse_reply,
    parse_suggestions,
)

WHOLE = """### Consultation Response: G1

#### Diagnosis

**Our 5-WHYS Assessment**: Partially Agree

**What We're Missing**:
The reports bypass the ORM.

**Actual Root Cause** (if different):
Nobody owns the queries.

#### Recommended Approach

**Strategy**: Put one pager under everything

**Why This Will Work**:
There is one place to fix.

**Why Previous Attempts Failed**:
They patched callers.

#### Implementation Guidance

**Step 1**: Add the pager
```python
# Confidence Level
def page(rows):
    return rows[:50]
```

**Step 2**: Move the reports

#### Design Pattern Recommendation

**Pattern**: Repository
**Why It Fits**: It hides the queries.

#### Architecture Alignment

**Correct Layer**: Foundation

#### Healthcare Considerations

- **Audit Trail**: Unchanged

#### Confidence Level

Medium - the reports are untested

#### Caveats/Risks

- Slow exports
- Pattern: may be overused
"""
ADVICE = Advice(
    assessment="partially_agree",
    diagnosis="The reports bypass the ORM.",
    root_cause="Nobody owns the queries.",
    approach="Put one pager under everything",
    why_it_works="There is one place to fix.",
    why_failed="They patched callers.",
    steps=[
        "Add the pager\n```python\n# Confidence Level\ndef page(rows):\n    return rows[:50]\n```",
        "Move the reports",
    ],
    pattern="Repository",
    pattern_use="It hides the queries.",
    architecture="**Correct Layer**: Foundation",
    constraints="- **Audit Trail**: Unchanged",
    confidence="medium",
    rationale="the reports are untested",
    risks=["Slow exports", "Pattern: may be overused"],
)


@pytest.mark.parametrize(
    "reply",
    [
        WHOLE,
        "\ufeff" + WHOLE.replace("\n", "\r\n"),
        WHOLE.replace("####", "##"),
        WHOLE.replace("**Strategy**:", "**Strategy:**").replace("**Step 2**:", "**Step 2:**"),
        f"```markdown\n{WHOLE}```",
        f"**Strategy**: give up\n</think>\n{WHOLE}",
        f"Well.\n<think>\n**Strategy**: give up\n</think>\n{WHOLE}",
        f"<think>\n```\n</think><thinking>No.</thinking>{WHOLE}",
        WHOLE.replace("**Step 2**: Move the reports", "**Step 2: Move the reports**"),
        f"<think>\nStrategy: give up\n</think>\nHere is my view.\n\n{WHOLE}",
    ],
)
def test_markdown_is_read_however_it_is_dressed(reply):
    assert parse_reply(reply) == ADVICE


def test_flat_json_gives_the_same_advice():
    document = {name: getattr(ADVICE, name) for name in ADVICE.__struct_fields__}
    assert parse_reply(f"Sure:\n```json\n{json.dumps(document, indent=2)}\n```") == ADVICE


def test_json_nested_like_the_markdown_is_read():
    document = {
        "diagnosis": {"assessment": "Agree", "whatWereMissing": "An owner"},
        "recommended_approach": {"strategy": "Page it", "why_this_will_work": "One place"},
        "implementation_guidance": [{"step": 1, "description": "Add it", "code": "page()"}],
        "design_pattern": {"name": "Repository"},
        "architecture_alignment": {"correct_layer": "Foundation"},
        "confidence": {"level": "HIGH", "rationale": "Seen before"},
        "caveats": ["Slow"],
    }
    assert parse_reply(json.dumps({"consultation_response": document})) == Advice(
        assessment="agree",
        diagnosis="An owner",
        approach="Page it",
        why_it_works="One place",
        steps=["Add it\n```\npage()\n```"],
        pattern="Repository",
        architecture="**Correct layer**: Foundation",
        confidence="high",
        rationale="Seen before",
        risks=["Slow"],
    )


@pytest.mark.parametrize(
    ("said", "read"),
    [
        ("**High** — sure", "high"), ("[Low] - a guess", "low"), ("Medium-Low", "low"),
        ("medium to high", "medium"), ("[High | Medium | Low]", ""), ("Not high", ""),
        ("High, Medium or Low", ""), ("Highly unsure", ""), ("High-risk guess", ""),
        ("High - low risk", "high"),
    ],
)  # fmt: skip
def test_confidence_is_never_read_as_higher_than_it_was_given(said, read):
    assert parse_reply(f"Strategy: Page it\n## Confidence\n{said}").confidence == read


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Try harder.",
        '{"approach": ',
        '{"diagnosis": "x"}',
        "**Strategy**: [text]",
        '{"a":' * 9999,
    ],
    ids=lambda reply: reply[:20],
)
def test_a_reply_without_an_approach_is_refused(reply):
    with pytest.raises(UnreadableReplyError):
        parse_reply(reply)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(WHOLE.splitlines()) | st.text(max_size=8)).map("\n".join))
def test_any_jumble_is_advice_or_is_refused(reply):
    with suppress(UnreadableReplyError):
        assert parse_reply(reply).approach


def test_steps_survive_being_edited():
    steps = [*ADVICE.steps, "Check\n1. one\n2. two"]
    assert split_items(join_items(steps)) == steps
    assert split_items("First\n\nSecond") == ["First", "Second"]


def test_suggestions_are_the_bullets_of_a_reply():
    assert parse_suggestions("State:\n- The limit\n2. The unit\n- The limit") == [
        "The limit",
        "The unit",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Pattern: every caller builds its own query",
        "**Pattern**: every caller builds its own query",
        "- Pattern: one pager\n- **Risks**: few\n1. Rationale: speed",
        "Confidence: High",
        "Steps: three in all",
        "Step 1: of the migration, nothing changes",
        "Root cause: see above",
        "Why this will work: it did before",
        "Strategy: as above",
        "Memory constraints: none",
        "##### Pattern: a pager",
        "```\n**Why This Will Work**: no\n#### Confidence Level\n<think>\n</think>\n```",
        "- ```\n  Pattern: x\n  ```",
        "Export `*args` and **kwargs from pkg/__init__.py, and drop <think> tags",
    ],
)
def test_a_label_within_the_strategy_is_part_of_it(line):
    approach = f"{ADVICE.approach}\n{line}\nThen delete the rest."
    read = parse_reply(WHOLE.replace(ADVICE.approach, approach))
    assert read == replace(ADVICE, approach=approach)


@pytest.mark.parametrize(
    "form",
    [
        "**Strategy**: {}\n**Confidence**: Low",
        "**Strategy**: {}\nConfidence: Low - a guess",
        "## Strategy\n{}\n## Confidence\nLow",
        "## Diagnosis\nSlow.\nStrategy: {}\nPattern: Repository\nConfidence: Low",
    ],
)
def test_so_it_is_in_a_reply_of_another_form(form):
    approach = "Page it\nPattern: callers query\n- Confidence: high scores first\nThen measure."
    read = parse_reply(form.format(approach))
    assert (read.approach, read.confidence) == (approach, "low")


@pytest.mark.parametrize("label", ["{}:", "**{}**:", "- **{}**:", "1. {}:", "### {}:"])
def test_labels_that_are_dressed_alike_each_open_a_part(label):
    said = {"Strategy": "Page it", "Pattern": "Repository", "Confidence": "High"}
    reply = "\n".join(f"{label.format(name)} {text}" for name, text in said.items())
    assert parse_reply(reply) == Advice(approach="Page it", pattern="Repository", confidence="high")


def test_steps_need_no_heading():
    read = parse_reply("**Strategy**: Page it\nStep 1: Add it\nStep 2: Use it")
    assert (read.approach, read.steps) == ("Page it", ["Add it", "Use it"])


@pytest.mark.parametrize("opening", ["<think>", "Well.\n <thinking>", "<think>a</think><think>"])
@pytest.mark.parametrize("parse", [parse_reply, parse_suggestions])
def test_thoughts_that_never_end_are_no_advice(parse, opening):
    with pytest.raises(CutOffReplyError, match="cut off"):
        parse(f"{opening}\n{WHOLE}")


@pytest.mark.parametrize("mark", ["- ", "* ", "2. "])
@pytest.mark.parametrize("marked", range(4))
def test_one_line_with_a_mark_does_not_swallow_the_others(mark, marked):
    steps = ["Add it", "Step 2 of the plan stays", "[later]", "Ship it"]
    typed = [mark * (number == marked) + step for number, step in enumerate(steps)]
    assert split_items("\n".join(typed)) == steps


@pytest.mark.parametrize(
    "step", ["*args stay", "**kwargs too", "--force it", "- a dash", "__init__.py", "```\nx\n```"]
)
def test_a_step_starts_as_it_was_typed(step):
    assert split_items(join_items([step, "Ship it"])) == [step, "Ship it"]
    written = f"**Step 1**: Start\n**Step 2**:{chr(10) if '`' in step else ' '}{step}"
    assert split_items(written) == ["Start", step]


def test_what_stands_under_a_step_stays_with_it():
    assert split_items("Step 1: Check\n1. one\n2. two\nStep 2: Ship") == [
        "Check\n1. one\n2. two",
        "Ship",
    ]
    assert split_items("- Slow\n  - on exports\n- Big") == ["Slow\n- on exports", "Big"]
