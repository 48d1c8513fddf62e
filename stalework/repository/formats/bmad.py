"""The open questions and review decisions in what BMAD's workflows write."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath

from stalework.repository.checkboxes import find_checkboxes
from stalework.repository.files import is_plain
from stalework.repository.formats.copies import listing, spec_id
from stalework.repository.formats.open_questions.entries import Entry, entries_under, list_item
from stalework.repository.formats.open_questions.format import Document, ListFormat, fields_in
from stalework.repository.formats.open_questions.traces import Decision
from stalework.repository.formats.open_questions.wordings import heads_open_questions, is_none
from stalework.repository.page import Page, page_or_blank
from stalework.repository.snapshot import Problem

OUTPUT = "_bmad-output"
REVIEW = "Review decision"
_CONFIG = "_bmad/bmm/config.yaml"
_FOLDER = re.compile(
    r"""(output_folder|planning_artifacts|implementation_artifacts):\s*+["']?"""
    r"""(?:\{project-root\}/|\./)?([^"'#]*+)"""
)
_TAG = re.compile(r"\[review\]\s*+\[decision[^\]]*+\]\s*+", re.IGNORECASE)
_PUT_AWAY = re.compile(r"[._]?(?:archived?|archives|templates?|node_modules)|\.git", re.IGNORECASE)
_FINISHED = r"\W*+(?:done|closed|cancell?ed|superseded|archived)\b"
_HEADER_LINES = 30


class Bmad(ListFormat):
    label = "BMAD documents"
    description = "The open questions and review decisions in BMAD's plans and unfinished stories."
    sought = f"{OUTPUT}/"
    patterns = (_CONFIG, f"{OUTPUT}/*.md", f"{OUTPUT}/*/*.md", f"{OUTPUT}/*/*/*.md")
    is_always_shown = False

    def places(self, root: Path, *, thorough: bool) -> tuple[list[Document], list[Problem]]:
        problems: list[Problem] = []
        homes, stories = _folders(root)
        sprint = f"{stories}/sprint-status.yaml"
        found, folders = [], [(home, home) for home in homes]
        for home, folder in folders:
            for name in listing(root, problems, folder):
                path = f"{folder}/{name}"
                if name.endswith(".md"):
                    id_ = spec_id(f"bmad/{path.removeprefix(f'{OUTPUT}/').removesuffix('.md')}")
                    found.append(Document(id_, path, home, (path, sprint), (path,)))
                elif not _PUT_AWAY.fullmatch(name) and is_plain(root, path):
                    folders.append((home, path))
        return found, problems

    def entries(self, page: Page, path: str) -> Iterator[Entry]:
        lines = [box.line for box in find_checkboxes(page) if _TAG.match(box.text)]
        for entry in (list_item(page, line) for line in lines):
            entry.head, entry.references = _TAG.split(entry.head, maxsplit=1)[-1], REVIEW
            entry.goes_by_box = True
            if not is_none(entry.head):
                yield entry
        yield from (e for e in entries_under(page, heads_open_questions) if e.line not in lines)

    def is_finished(self, root: Path, place: Document, path: str, page: Page) -> bool:
        """A plan that is `final` or `complete` is only written, and its questions stand."""
        lines = [line for line in page.visible[:_HEADER_LINES] if line.strip()]
        below = (b for a, b in pairwise(lines) if a.strip("# ").lower() == "status")
        statuses = (*fields_in(lines).get("status", ()), *below)
        in_sprint = re.compile(rf"\s*+{re.escape(PurePosixPath(path).stem)}:{_FINISHED}")
        return any(re.match(_FINISHED, each, re.IGNORECASE) for each in statuses[:1]) or any(
            map(in_sprint.match, page_or_blank(root, place.files[-1]).lines)
        )

    def answer_label(self, edit: Decision) -> str:
        return "Decision" if edit.references == REVIEW else "A"


def _folders(root: Path) -> tuple[list[str], str]:
    """Those that its configuration names, with the usual one; and the one for stories."""
    said = filter(None, map(_FOLDER.match, page_or_blank(root, _CONFIG).lines))
    named = {found[1]: posixpath.normpath(found[2].strip()) for found in said}
    named = {key: path for key, path in named.items() if path != "." and is_plain(root, path)}
    usual = f"{named.get('output_folder', OUTPUT)}/implementation-artifacts"
    stories = named.get("implementation_artifacts", usual)
    homes = {OUTPUT, *named.values()}
    return sorted(h for h in homes if not any(h.startswith(f"{o}/") for o in homes)), stories
