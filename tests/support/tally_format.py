"""A format from outside the package: `tallies/*.txt`, a line `NAME ITERATIONS` for each goal."""

from stalework.repository.edits import RecordAdvice
from stalework.repository.formats.base import FileFormat, Passage
from stalework.repository.rewrite import open_target
from stalework.repository.snapshot import GoalFacts


class Tally(FileFormat[GoalFacts]):
    kind = "goals"
    label = "tallies"
    patterns = ("tallies/*.txt",)
    edits = (RecordAdvice,)

    def parse(self, text, report):
        for number, line in enumerate(text.splitlines(), 1):
            match line.split():
                case [name, count] if count.isdecimal():
                    advice = f"tallies/{name}.advice"
                    yield GoalFacts(
                        id=name, iteration=int(count), goal_path=report.path, progress_path=advice
                    )
                case _:
                    report.add("It should be a name and a count.", number)

    def preview(self, edit):
        return [Passage(path=edit.progress_path, text=f"Try this: {edit.guidance}\n")]

    def apply(self, edit, round_):
        (passage,) = self.preview(edit)
        return round_.save(open_target(round_.root, passage.path).rewrites(passage.text))
