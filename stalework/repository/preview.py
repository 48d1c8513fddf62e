"""The text that an edit adds, for showing beforehand and for copying by hand."""

from stalework.repository.edits import Edit
from stalework.repository.formats import format_for
from stalework.repository.formats.base import Passage as Passage


def preview(edit: Edit) -> list[Passage]:
    """What the edit adds to each file, the main one first. Nothing if its format cannot say."""
    format_ = format_for(edit)
    return format_.preview(edit) if format_ and format_.writes(edit) else []
