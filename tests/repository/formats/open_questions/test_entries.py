import pytest

from stalework.repository.formats.open_questions.entries import entries_under
from stalework.repository.formats.open_questions.wordings import heads_open_questions
from stalework.repository.page import Page


def still_open(section, title="Open Questions"):
    page = Page(f"# Design\n\n- Not this?\n\n## {title}\n\n{section}\n\n## Next\n\n- Nor this?\n")
    return [e.question for e in entries_under(page, heads_open_questions) if not e.is_answered]


@pytest.mark.parametrize(
    "section",
    [
        "- Which cache?\n* Who pays?",
        "1. **Which cache?**\n   - What we know: it was fixed in v2.\n\n2) Who\n   pays?",
        "- Which cache? Recommendation: Redis.\n- [ ] Who\npays?",
        "**Q: Which cache?**\n**Recommendation:** Redis\n\n**Q2:** Who pays?\n\n**A:** TBD",
        "### 1. Which cache?\n\nOptions:\n- Redis\n- None\n\n### Who pays?",
        "Which cache?\n\nWho pays?",
        "**Q: Why?**\n**A:** Speed\n\n- Which cache?\n- Who pays?",
        "- Which cache?\n\n**To reproduce:**\n1. Start it\n2. Wait\n\n- Who pays?",
        "- Which cache?\n  - A: Redis\n  - B: Valkey\n- ✓ Storage: sheets\n- Who pays?",
        "None of these block us:\n\n- Which cache?\n- Who pays?",
        "### Resolved\n- Why?\n\n### Remaining\n- Which cache?\n- Who pays?\n\n---",
        "| # | Question | Status |\n|---|---|---|\n| 1 | Which cache? | Open |\n"
        "| 2 | Why? | Resolved |\n| 3 | Who pays? | |",
        "- Which cache?\n- Why?\n  - **A**: Speed\n- Who pays?\n```\n- How?\n```",
    ],
)
def test_each_way_of_listing_gives_the_same_questions(section):
    assert still_open(section) == ["Which cache?", "Who pays?"]


@pytest.mark.parametrize(
    "section",
    [
        "None.",
        "- None yet.",
        "- _(none)_",
        "- No open questions at this time.",
        "- N/A",
        "- 暂无",
        "- [Question that research could not settle]",
        "All were resolved in review:\n\n- Which cache?",
        "1. **Which cache?** - RESOLVED",
        "- [Resolved] Which cache?",
        "- Which cache? (resolved: Redis)",
        "- ~~Which cache?~~ We took Redis, since it is there already",
        "- [x] Which cache?",
        "- Which cache? → Redis",
        "- Which cache? **Decision:** Redis",
        "- Q: Which cache?\n- A: Redis",
        "**Q: Which cache?**\n\n**A (deferred):** Redis",
        "1. **Which cache?**\n   - Recommendation: Redis\n   - RESOLVED: Redis",
        "| Question | Answer |\n|---|---|\n| Which cache? | Redis |",
    ],
)
def test_what_is_answered_or_empty_is_not_open(section):
    assert still_open(section) == []


@pytest.mark.parametrize(
    "question",
    [
        "How are conflicts resolved?",
        "Which states: closed, or open?",
        "The vendor is NOT RESOLVED",
        "No decision on the vendor yet",
        "Nothing retries a failed job",
        "None of the vendors has an API",
        "Signalling, to be resolved during planning",
        "Decision: do we cache?",
    ],
)
def test_a_question_may_use_the_words_of_an_answer(question):
    assert still_open(f"- {question}") == [question]


@pytest.mark.parametrize(
    ("title", "count"),
    [
        ("8. Open Questions", 2),
        ("Open questions (unresolved during discovery)", 2),
        ("Open Questions (RESOLVED)", 0),
        ("Risks and Open Questions", 1),
        ("Questions we answered", 0),
    ],
)
def test_the_heading_counts(title, count):
    assert len(still_open("- Which cache?\n- The vendor may be late", title)) == count
