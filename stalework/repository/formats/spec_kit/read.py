"""Finds and reads the specs of a repository."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from stalework.repository import git
from stalework.repository.files import clean
from stalework.repository.formats.ages import dated
from stalework.repository.formats.copies import read_everywhere
from stalework.repository.formats.spec_kit.evidence import Evidence
from stalework.repository.formats.spec_kit.folders import (
    FOLDER,
    OWN_FOLDER,
    SpecFolder,
    find_folders,
)
from stalework.repository.formats.spec_kit.index import LOOP_STATE, QUEUES, Index
from stalework.repository.formats.spec_kit.markers import ID_PREFIX, IN_PLAN, find_markers
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.markdown import words
from stalework.repository.page import Page, page_or_blank, read_page
from stalework.repository.report import Report
from stalework.repository.snapshot import GapFacts, Problem, Reading, SpecFacts

_LONGEST_STATUS = 40
_SIGNS_OF_AN_INDEX = re.compile(r"gap id|loop status", re.IGNORECASE)


class _Layout:
    sought = f"{FOLDER}/"

    def places(self, root: Path, *, thorough: bool) -> tuple[list[SpecFolder], list[Problem]]:
        signs = (root / name for name in (FOLDER, OWN_FOLDER))
        return find_folders(root) if thorough or any(map(os.path.lexists, signs)) else ([], [])

    def read_place(
        self, root: Path, place: SpecFolder, history: git.History, problems: list[Problem]
    ) -> SpecFacts | None:
        return _read_spec(root, place, problems, history)


def read_specs(root: Path, *, known: str = "", in_git: bool = True) -> Reading[SpecFacts]:
    return read_everywhere(root, _Layout(), known=known, in_git=in_git)


def find_spec_files(root: Path) -> list[str]:
    return [folder.spec or folder.index for folder in find_folders(root)[0]]


def _read_spec(
    root: Path, files: SpecFolder, problems: list[Problem], history: git.History
) -> SpecFacts | None:
    """None when neither of its files gives anything."""
    spec_report, index_report = Report(clean(files.spec)), Report(clean(files.index))
    spec_page = read_page(root, files.spec, spec_report)
    index_page = read_page(root, files.index, index_report)
    index = Index(index_page or Page(""), index_report)
    index_path = index_report.path
    if index_page and not index.recognised:
        is_meant = ".workflow/" in files.index and "{{" not in index_page.text
        if is_meant or _SIGNS_OF_AN_INDEX.search(index_page.text):
            index_report.add(f"It has no `## {LOOP_STATE}` or `## {QUEUES['spec']}` section.")
        else:
            index_path = ""
    spec = Spec(spec_page or Page(""), index, spec_report)
    plan_report = Report(clean(files.plan))
    gaps = dated(root, files.spec, list(spec.gaps.values()), history, spec_report, _lines)
    gaps += _plan_markers(root, files.plan, history, plan_report)
    problems += index_report.problems + spec_report.problems + plan_report.problems
    if not spec_page and not index.recognised:
        return None
    return SpecFacts(
        id=files.id,
        title=spec.title,
        spec_path=spec_report.path,
        index_path=index_path,
        loop_status=words(index.state("Loop Status").partition("(")[0])[:_LONGEST_STATUS],
        iteration=index.iterations["spec"],
        max_iterations=index.max_iterations,
        last_activity_at=index.last_activity_at,
        termination_reason=index.state("Termination Reason"),
        gaps=tuple({gap.id: gap for gap in _with_evidence(root, files, gaps)}.values()),
        committed_at=max(filter(None, map(history.commits.get, files.files)), default=None),
        complete=spec_report.complete and index_report.complete and plan_report.complete,
    )


def _with_evidence(root: Path, files: SpecFolder, gaps: list[GapFacts]) -> list[GapFacts]:
    waiting = {gap.id for gap in gaps if gap.phase == "marker" and gap.status == "pending"}
    if not waiting:
        return gaps
    evidence = Evidence(page_or_blank(root, files.tasks), page_or_blank(root, files.research))
    return [replace(g, evidence=evidence.about(g)) if g.id in waiting else g for g in gaps]


def _lines(page: Page) -> dict[str, int]:
    return {name: marker.line for name, marker in find_markers(page).items()}


def _plan_markers(root: Path, path: str, history: git.History, report: Report) -> list[GapFacts]:
    """Spec Kit makes an empty plan when it has no template for one."""
    if not (page := read_page(root, path, report, may_be_empty=True)):
        return []
    plan = Spec(page, Index(Page(""), Report("")), report)
    gaps = [gap for gap in plan.gaps.values() if gap.id.startswith(ID_PREFIX)]
    return [
        replace(gap, id=IN_PLAN + gap.id)
        for gap in dated(root, path, gaps, history, report, _lines)
    ]
