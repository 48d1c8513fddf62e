"""The open questions of OpenSpec's live changes."""

from collections.abc import Iterable
from pathlib import Path

from stalework.repository.checkboxes import count_if_all_done
from stalework.repository.files import clean
from stalework.repository.formats.copies import listing, spec_id
from stalework.repository.formats.open_questions.entries import Entry, entries_under
from stalework.repository.formats.open_questions.format import Document, ListFormat
from stalework.repository.formats.open_questions.wordings import heads_open_questions
from stalework.repository.page import Page, page_or_blank
from stalework.repository.snapshot import Problem

CHANGES = "openspec/changes"
_ASKING = ("proposal.md", "design.md")
_TASKS = "tasks.md"


class OpenSpec(ListFormat):
    label = "OpenSpec changes"
    description = "The open questions of OpenSpec's changes that are not archived or finished."
    sought = f"{CHANGES}/"
    patterns = (f"{CHANGES}/*/*.md",)

    def places(self, root: Path, *, thorough: bool) -> tuple[list[Document], list[Problem]]:
        problems: list[Problem] = []
        found = []
        for name in listing(root, problems, CHANGES):
            folder = f"{CHANGES}/{name}"
            names = [] if name == "archive" else listing(root, problems, folder)
            if asking := tuple(f"{folder}/{each}" for each in _ASKING if each in names):
                files = (*asking, f"{folder}/{_TASKS}")
                found.append(Document(spec_id(f"openspec/{name}"), folder, CHANGES, files, asking))
        return found, problems

    def entries(self, page: Page, path: str) -> Iterable[Entry]:
        return entries_under(page, heads_open_questions)

    def is_finished(self, root: Path, place: Document, path: str, page: Page) -> bool:
        return bool(count_if_all_done(page_or_blank(root, f"{place.path}/{_TASKS}")))

    def title(self, place: Document, page: Page) -> str:
        return clean(place.path.rpartition("/")[2])
