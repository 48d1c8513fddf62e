"""Works out what an edit changes in a spec's two files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from stalework.repository.edits import (
    AcceptGap,
    AnswerGap,
    FlagGaps,
    GapEdit,
    RefineQuestion,
    ReopenGap,
    ResolveGap,
    ResumeLoop,
    StopLoop,
)
from stalework.repository.formats.spec_kit import gap_edits, loop_edits
from stalework.repository.formats.spec_kit.folders import INDEX_NAMES, PLAN_NAME, SPEC_NAME, is_read
from stalework.repository.formats.spec_kit.index import Index
from stalework.repository.formats.spec_kit.markers import IN_PLAN, is_in_plan
from stalework.repository.formats.spec_kit.passages import Decision
from stalework.repository.formats.spec_kit.spec import Spec
from stalework.repository.page import Page
from stalework.repository.report import Report, quoted
from stalework.repository.rewrite import EditRefusedError, NotNowError, Rewrite, Target, open_target

AnySpecEdit = Decision | RefineQuestion | FlagGaps


class SpecFiles:
    """The spec and index that an edit names, read once. It serves one change of them."""

    def __init__(self, root: Path, edit: AnySpecEdit) -> None:
        _check_paths(root, edit)
        edit = in_its_file(edit)
        self._edit = edit
        self._targets = [_open(root, path) for path in (edit.spec_path, edit.index_path)]
        self._pages = [Page(t.file.text if t and t.file else "") for t in self._targets]
        self._index_report = Report(edit.index_path)
        index = Index(self._pages[1], self._index_report)
        self._spec = Spec(self._pages[0], index, Report(edit.spec_path))
        if isinstance(edit, GapEdit) and edit.phase == "marker" and edit.gap in self._spec.gaps:
            # Only the marker's exact question closes it.
            self._edit = replace(edit, question=self._spec.gaps[edit.gap].question)

    def has_block(self) -> bool:
        """A known-gap block decides by itself, whatever the index says."""
        edit = self._edit
        return isinstance(edit, AcceptGap) and bool(gap_edits.own_block(self._spec, edit))

    def has_effect(self) -> bool:
        """Whether someone brought about by hand what the edit asks, without its trace."""
        edit, spec = self._edit, self._spec
        if isinstance(edit, StopLoop | ResumeLoop):
            stopped = loop_edits.is_terminated(spec.index)
            return spec.index.recognised and stopped == isinstance(edit, StopLoop)
        if not isinstance(edit, GapEdit) or gap_edits.asks_another(spec, edit):
            return False
        gap = spec.gaps.get(edit.gap)
        if gap and isinstance(edit, ReopenGap) and gap.status not in gap_edits.SETTLED:
            return bool(gap_edits.closing_notes(spec, edit))
        return isinstance(edit, ResolveGap) and gap is not None and gap.status == "resolved"

    def rewrites(self) -> list[Rewrite]:
        """The spec's, then the index's; none if both already show the edit."""
        try:
            _apply(self._spec, self._edit)
        except gap_edits.GapGoneError as error:
            if problems := [p for p in self._index_report.problems if not p.warning]:
                raise NotNowError(f"{error} It may be where this is: {problems[0]}") from error
            raise
        return self._differences()

    def refinements(self, edits: Sequence[RefineQuestion]) -> tuple[dict[str, bool], list[Rewrite]]:
        """By gap, whether the spec lacked its edit. One that does not fit is left out."""
        is_new = {}
        for edit in edits:
            with suppress(EditRefusedError):
                if not gap_edits.asks_another(self._spec, edit):
                    is_new[edit.gap] = gap_edits.needs_refining(self._spec, edit)
        gap_edits.refine(self._spec, [edit for edit in edits if is_new.get(edit.gap)])
        return is_new, self._differences()

    def _differences(self) -> list[Rewrite]:
        return [
            rewrite
            for target, page in zip(self._targets, self._pages, strict=True)
            if target
            for rewrite in target.rewrites(page.text)
        ]


def _apply(spec: Spec, edit: AnySpecEdit) -> None:
    if isinstance(edit, GapEdit) and gap_edits.asks_another(spec, edit):
        gap_edits.refuse_unless_made(spec, edit)
        return
    match edit:
        case AnswerGap() | ResolveGap() if edit.phase == "marker":
            gap_edits.answer_marker(spec, edit)
        case AnswerGap():
            gap_edits.answer(spec, edit)
        case ResolveGap():
            gap_edits.resolve(spec, edit)
        case AcceptGap():
            gap_edits.accept(spec, edit)
        case ReopenGap():
            gap_edits.reopen(spec, edit)
        case RefineQuestion() if gap_edits.needs_refining(spec, edit):
            gap_edits.refine(spec, [edit])
        case StopLoop() | ResumeLoop():
            loop_edits.stop_or_resume(spec.index, edit)
        case FlagGaps():
            loop_edits.flag(spec, edit)


def in_its_file(edit: AnySpecEdit) -> AnySpecEdit:
    """An edit about a marker of the plan, with the plan in the spec's place."""
    if not (isinstance(edit, GapEdit) and edit.phase == "marker" and is_in_plan(edit.gap)):
        return edit
    folder = edit.spec_path.removesuffix(SPEC_NAME) or _folder(edit.index_path, INDEX_NAMES) + "/"
    gap = edit.gap.removeprefix(IN_PLAN)
    return replace(edit, gap=gap, spec_path=folder + PLAN_NAME, index_path="")


def _folder(path: str, names: tuple[str, ...]) -> str:
    return next((path[: -len(name) - 1] for name in names if path.endswith(f"/{name}")), "")


def _check_paths(root: Path, edit: AnySpecEdit) -> None:
    """They come from a server, which may only name the two files of one spec that is read."""
    folders: set[str] = set()
    for path, names in ((edit.spec_path, (SPEC_NAME,)), (edit.index_path, INDEX_NAMES)):
        if not path:
            continue
        folder = _folder(path, names)
        if "\\" in folder or (folder not in folders and not is_read(root, folder)):
            raise EditRefusedError(f"{quoted(path)} is not a file of a spec, so it is not written.")
        folders.add(folder)
    if len(folders) != 1:
        raise EditRefusedError("The change does not name the files of one spec.")


def _open(root: Path, path: str) -> Target | None:
    if not path:
        return None
    target = open_target(root, path)
    if target.file is None:
        raise EditRefusedError(f"{path} no longer exists.")
    if not target.file.text.strip():
        raise NotNowError(f"{path} is empty, perhaps because it is being written.")
    return target
