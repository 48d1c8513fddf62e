import pytest

from stalework.repository.formats.spec_kit.evidence import Evidence
from stalework.repository.page import Page
from stalework.repository.snapshot import GapFacts

GAP = GapFacts(id="M-1", question="How long is a session?", references="FR-007")


@pytest.mark.parametrize(
    "research",
    [
        "## Session length\n\n**Decision**: 30 minutes\n",
        "### R2. Session timeout\n- **Decision:** 30 minutes\n- **Rationale**: usual\n",
        "## Session duration\n### Decision\n\n30 minutes\n",
        "## Expiry\nThe spec asks: how long is a session?\n\nDecision: 30 minutes\n",
        "## Findings\n- Q: How long is a session? → A: 30 minutes\n",
        "## Findings\n**Question**: How long is a session?\n**Answer**: 30 minutes\n",
        "## Idle session expiry (FR-007)\nDecision: 30 minutes\n",
        "| Unknown | Resolution |\n|---|---|\n| Session lifetime | 30 minutes |\n",
    ],
)
def test_research_that_decides_the_question_is_quoted(research):
    assert Evidence(Page(""), Page(research)).about(GAP) == "research.md answers it: 30 minutes"


@pytest.mark.parametrize(
    "research",
    [
        "## Session storage\nDecision: Keep each session in Redis\n",
        "## Password hashing\nDecision: Argon2\n\n## Open\n- How long is a session?\n",
        "## Findings\n- How long is a session?\n\n## Hashing\nDecision: Argon2\n",
        "## Session length\nDecision: TBD\n",
        "## Session length\n**Decision**: Deferred to the security review\n",
        "## Session length\nDecision: [NEEDS CLARIFICATION]\n",
        "## Session length\nDecision:\n## Hashing\n",
        "## Session length (FR-002)\nDecision: 30 minutes\n",
        "<!--\n## Session length\nDecision: 30 minutes\n-->\n",
    ],
)
def test_other_research_is_no_evidence(research):
    assert Evidence(Page(""), Page(research)).about(GAP) == ""


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ("- [x] T001 Build\r\n- [X] T002 Test\r\n", "Every task in tasks.md is done (2 of 2)"),
        ("- [x] T001 Build\n  - [ ] T002 Test\n", ""),
        ("# Tasks\n", ""),
    ],
)
def test_tasks_are_evidence_only_when_all_are_done(tasks, said):
    assert Evidence(Page(tasks), Page("")).about(GAP) == said
