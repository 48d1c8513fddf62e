"""Signs in a spec's tasks and research that a marker's question has been settled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

from stalework.repository.checkboxes import count_if_all_done
from stalework.repository.markdown import plain, wording
from stalework.repository.page import Page
from stalework.repository.questions import terms
from stalework.repository.snapshot import GapFacts
from stalework.repository.tables import read_tables

_LONGEST_QUOTE = 200
_VERDICTS = r"decision|answer|resolution|resolved|chosen|conclusion|決定|决策|决定|결정"
_ANSWER = re.compile(
    rf"(?:^[\W\d]*+|(?<=[.?!:→\u2014])\s++)(?:final )?(?:{_VERDICTS}|a)\s*+[:\uff1a]\s*+(.*)",
    re.IGNORECASE,
)
_ASKS = re.compile(r"[\W\d]*+(?:question|q\d*+|unknown|clarification|topic)\s*+[:\uff1a]", re.I)
_ONLY_VERDICT = re.compile(rf"[\W\d]*+(?:{_VERDICTS})\W*+", re.IGNORECASE)
_UNDECIDED = re.compile(
    r"\W*+(?:$|tb[dc]|todo|pending|open\W*+$|unknown|undecided|unresolved|defer|postpone|awaiting"
    r"|none\W*+$|none yet|no decision|not (?:yet|decided|resolved)|to be |still )"
    r"|.*needs clarification|.*\?$",
    re.IGNORECASE,
)
_FILLER = terms(
    "decision research question clarification needs choice selection strategy approach behavior "
    "length duration lifetime timeout period limit policy not specified"
)
_LABEL = re.compile(r"\b[a-z]{0,3}-?\d++\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Finding:
    topic: str
    answer: str
    context: str = ""


class Evidence:
    def __init__(self, tasks: Page, research: Page) -> None:
        self._tasks, self._research = tasks, research

    def about(self, gap: GapFacts) -> str:
        """One sentence, or nothing."""
        if found := next((each for each in self._findings if _answers(each, gap)), None):
            return f"research.md answers it: {shorten(found.answer, _LONGEST_QUOTE)}".rstrip(".")
        if count := count_if_all_done(self._tasks):
            return f"Every task in tasks.md is done ({count} of {count})"
        return ""

    @cached_property
    def _findings(self) -> list[_Finding]:
        found = (*_in_sections(self._research), *_in_tables(self._research))
        return [each for each in found if not _UNDECIDED.match(each.answer)]


def _in_sections(page: Page) -> Iterator[_Finding]:
    """Spec Kit asks for a `Decision` under each topic. It may be a label or a heading."""
    titles = {heading.line: heading.title for heading in page.headings}
    lines = [(n, titles.get(n) or plain(s)) for n, s in enumerate(page.standing) if s.strip()]
    title = asked = context = ""
    for (number, line), (after, below) in zip(lines, [*lines[1:], (0, "")], strict=False):
        below = "" if after in titles else below.lstrip("-* ")
        if _ONLY_VERDICT.fullmatch(line):
            yield _Finding(f"{title}\n{asked}", below, context)
        elif number in titles:
            title, asked, context = line, "", ""
            if said := _ANSWER.match(line):
                yield _Finding(said[1], below if _is_statement(below) else said[1])
        elif said := _ANSWER.search(line):
            topic = line[: said.start()] if wording(line[: said.start()]) else asked
            yield _Finding(f"{title}\n{topic}", said[1] or below, context)
        elif _ASKS.match(line) or line.endswith("?"):
            asked = line
        else:
            context += f" {line}" if len(context) < 10 * _LONGEST_QUOTE else ""


def _is_statement(line: str) -> bool:
    """Under a heading such as `Decision: Storage`, the decision may be the line that follows."""
    return bool(line) and not line.lower().startswith(("rationale", "context", "alternative"))


def _in_tables(page: Page) -> Iterator[_Finding]:
    for table in read_tables(page, range(len(page.lines))):
        column = next((name for name in table.columns if _ONLY_VERDICT.fullmatch(name)), "")
        for row in table.rows if column else ():
            yield _Finding("\n".join(map(plain, row.cells[: table.columns[column]])), row[column])


def _answers(finding: _Finding, gap: GapFacts) -> bool:
    """A false match would silence a question, so a single shared word is seldom enough."""
    question = gap.question.removesuffix(f" ({gap.references})")
    asked, quoted = terms(question) - _FILLER, wording(question)
    named = set(re.findall(r"\b[A-Z]{2,3}-\d++[a-z]?", finding.topic))
    if gap.references and named and re.sub(r"\d.*", "", gap.references) in "".join(named):
        if gap.references not in named:
            return False
        if asked & terms(f"{finding.topic} {finding.answer}"):
            return True
    if quoted.count(" ") > 1 and quoted in wording(f"{finding.topic} {finding.context}"):
        return True
    for line in finding.topic.split("\n"):
        topic = terms(_LABEL.sub("", line)) - _FILLER
        shared, covered = topic & asked, asked & (topic | terms(finding.answer))
        if len(shared) > 1 and 3 * len(shared) >= 2 * min(len(topic), len(asked)):
            return True
        if shared and (topic == asked or (len(covered) > 1 and 3 * len(covered) > 2 * len(asked))):
            return True
    return False
