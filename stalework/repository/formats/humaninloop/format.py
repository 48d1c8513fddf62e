"""HumanInLoop's advocate reports, as a format."""

from collections.abc import Sequence
from contextlib import suppress
from glob import escape
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.cells import count_in
from stalework.repository.checkboxes import count_if_all_done
from stalework.repository.decoding import TextFile
from stalework.repository.files import UnreadableError, clean
from stalework.repository.formats.ages import dated
from stalework.repository.formats.base import Passage
from stalework.repository.formats.copies import listing, spec_id
from stalework.repository.formats.humaninloop import log
from stalework.repository.formats.humaninloop.report import AdvocateReport
from stalework.repository.formats.open_questions.format import Document, QuestionFormat, fields_in
from stalework.repository.formats.open_questions.traces import (
    Decision,
    check_unchanged,
    read_trace,
    with_traces,
)
from stalework.repository.page import Page, page_or_blank, read_page
from stalework.repository.questions import is_same, is_unrelated
from stalework.repository.report import Report, quoted
from stalework.repository.revisions import find_revisions, read_revisions
from stalework.repository.rewrite import EditRefusedError, NotNowError, Rewrite, open_target
from stalework.repository.snapshot import LONGEST_KEY, AttemptFacts, GapFacts, Problem, SpecFacts

SPECS = "specs"
REPORT = "advocate-report.md"
_LOGS = (
    "tasks-context.md",
    "plan-context.md",
    "techspec-context.md",
    "context.md",
    "clarification-answers.md",
)
"""The latest phase's first. The last is the only one that may be created."""
_MOST_VERSIONS = 30


class HumanInLoop(QuestionFormat):
    label = "advocate reports"
    description = "The gaps that HumanInLoop's advocate found in its latest iteration on each spec."
    patterns = (f"{SPECS}/*/.workflow/{REPORT}",)

    def places(self, root: Path, *, thorough: bool) -> tuple[list[Document], list[Problem]]:
        problems: list[Problem] = []
        found = []
        for name in listing(root, problems, SPECS):
            folder = f"{SPECS}/{name}/.workflow"
            if REPORT in (names := listing(root, problems, folder)):
                answers = next((each for each in _LOGS if each in names), _LOGS[-1])
                files = (f"{folder}/{REPORT}", f"{folder}/{answers}", f"{SPECS}/{name}/tasks.md")
                found.append(Document(spec_id(f"advocate/{name}"), folder, SPECS, files, files[:1]))
        # Spec Kit's source tells of the same folders, and most repositories have only that.
        return found, problems if found or (root / ".humaninloop").exists() else []

    def read_place(
        self, root: Path, place: Document, history: git.History, problems: list[Problem]
    ) -> SpecFacts | None:
        path, log_path, tasks = place.files
        report, log_report = Report(clean(path)), Report(clean(log_path))
        page = read_page(root, path, report)
        if page and not AdvocateReport(page).is_recognised:
            report.add("It has no `## Gaps Found` or `## Verdict` section.", warning=True)
        has_log = (root / log_path).exists()
        context = read_page(root, log_path if has_log else "", log_report, may_be_empty=True)
        facts = None
        if page and log_report.complete:
            facts = _facts(place, AdvocateReport(page), context or Page(""))
            if facts.loop_status == "completed" or count_if_all_done(page_or_blank(root, tasks)):
                kept = tuple(gap for gap in facts.gaps if gap.status == "known_gap")
                facts = replace(facts, loop_status="completed", gaps=kept)
            gaps = dated(root, path, list(facts.gaps), history, report, _lines)
            if facts.iteration and gaps and path in history.commits:
                gaps = _counted_by_git(root, path, gaps, facts.iteration)
            facts = replace(facts, gaps=tuple(gaps), committed_at=history.commits.get(path))
        problems += report.problems + log_report.problems
        return facts

    def rewrites(self, root: Path, place: Document, edit: Decision) -> list[Rewrite]:
        source, target = (open_target(root, path) for path in place.files[:2])
        context = Page(target.file.text if target.file else "")
        traces = (read_trace(a.text) for a in log.read_log(context) if _is_about(a, edit))
        if any(trace and trace.is_of(edit) for trace in traces):
            return []
        if not source.file or not source.file.text.strip():
            raise NotNowError(f"{place.files[0]} is empty, perhaps because it is being written.")
        gaps = _facts(place, AdvocateReport(Page(source.file.text)), context).gaps
        alike = [gap for gap in gaps if not is_unrelated(gap.question, edit.question)]
        if not alike:
            raise EditRefusedError(f"{place.files[0]} no longer asks {quoted(edit.question)}.")
        gap = max(alike, key=lambda g: (is_same(g.question, edit.question), g.id == edit.gap))
        check_unchanged(gap, edit)
        context.append_to(log.TITLE, log.log_lines(edit, gap.id, gap.question))
        return target.rewrites(context.text)

    def preview(self, edit: Decision) -> list[Passage]:
        text = "\n".join(log.log_lines(edit, edit.gap, edit.question))
        hint = f"Add it under ## {log.TITLE}, in the context file of the phase that the loop is in."
        return [Passage(path=edit.index_path.removesuffix(REPORT), text=text, hint=hint)]


def _is_about(answer: log.Answer, edit: Decision) -> bool:
    """A selection's decisions share their time, so the question has to be the same too."""
    return is_same(answer.question, edit.question) or (
        answer.gap == edit.gap and not is_unrelated(answer.question, edit.question)
    )


def _facts(place: Document, report: AdvocateReport, context: Page) -> SpecFacts:
    said = fields_in(takewhile(lambda line: not line.startswith("#"), context.visible))
    iteration = report.iteration
    if iteration is None:
        iteration = count_in(said.get("iteration", [""])[0])
    is_over = report.is_ready or said.get("status", [""])[0].startswith("complete")
    answers, path = list(log.read_log(context)), clean(place.files[0])
    return SpecFacts(
        id=place.id,
        title=report.feature[:LONGEST_KEY],
        index_path=path,
        renumbers=True,
        loop_status="completed" if is_over else "clarifying",
        iteration=iteration,
        last_activity_at=report.generated_at,
        gaps=tuple(
            _logged(replace(g, path=path, iteration=iteration), answers) for g in report.gaps()
        ),
    )


def _logged(gap: GapFacts, answers: Sequence[log.Answer]) -> GapFacts:
    """With what the log says of it. Its id there counts only in the iteration that gave it."""
    if gap.iteration is None:
        gap = replace(gap, phase="marker", priority="minor")
    attempts, traces, seen = [], [], []
    for each in answers:
        has_id, is_alike = each.gap == gap.id, not is_unrelated(each.question, gap.question)
        if trace := read_trace(each.text, each.iteration):
            if is_same(each.question, gap.question) or (has_id and is_alike):
                traces.append(trace)
        elif (each.question and is_alike) or (has_id and each.iteration == gap.iteration):
            attempts.append(AttemptFacts(iteration=each.iteration, answer=each.text))
            seen.append(each.iteration)
    now = gap.iteration or 0
    is_known = now == 1 or any(0 < (each.iteration or 0) < now for each in answers)
    first = min((n for n in (*seen, now) if n), default=None) if is_known else None
    status = "clarifying" if attempts else "pending"
    gap = replace(gap, attempts=tuple(attempts), first_iteration=first, status=status)
    return with_traces(gap, traces)


def _counted_by_git(root: Path, path: str, gaps: list[GapFacts], now: int) -> list[GapFacts]:
    """Committed reports of earlier iterations tell when a gap was first seen."""
    earlier: list[tuple[int, list[GapFacts]]] = []
    with suppress(git.GitError, UnreadableError):
        revisions = find_revisions(root, escape(path)).found[:_MOST_VERSIONS]
        for content in filter(None, read_revisions(root, revisions)):
            report = AdvocateReport(Page(TextFile.decode(content).text))
            if report.iteration is not None and report.iteration < now:
                earlier.append((report.iteration, report.gaps()))

    def first_seen(gap: GapFacts) -> int:
        seen = (n for n, old in earlier for g in old if not is_unrelated(g.question, gap.question))
        return min([gap.first_iteration or now, *seen])

    return [replace(gap, first_iteration=first_seen(gap)) for gap in gaps] if earlier else gaps


def _lines(page: Page) -> dict[str, int]:
    return {gap.id: (gap.line or 1) - 1 for gap in AdvocateReport(page).gaps()}
