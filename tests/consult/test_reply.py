import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.consult.advice import Advice
from stalework.consult.reply import (
    UnreadableReplyError,
    join_items,
    parse_reply,
    parse_suggestions,
    split_items,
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
