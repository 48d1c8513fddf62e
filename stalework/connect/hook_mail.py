"""A run's mail on disk. A message's file is renamed as it goes, under the run's lock."""

import os
import time

from stalework.connect import spool

HEADING = "Message from Stalework, which watches this project's work:"
"""It also tells Stalework's own prompts from a person's."""
WAITING, QUEUED, TAKEN = "mail", "queued", "taken"
MOST_CHARACTERS = 8000
"""Programs put a longer text in a file, and show the model only its beginning."""
QUEUE_SECONDS = 60
"""A program's own queue can lose a message. After this long, a hook may hand it over too."""


def signed(text: str) -> str:
    return f"{HEADING}\n{text}"


class Mailbox:
    def __init__(self, run_folder: str) -> None:
        self.folder = run_folder

    def numbers(self, stage: str) -> list[int]:
        names = (name.partition("-") for name in spool.names_in(self.folder))
        return sorted(int(number) for kind, _, number in names if kind == stage)

    def put(self, number: int, text: str) -> None:
        if not any(os.path.exists(self._path(stage, number)) for stage in (WAITING, QUEUED, TAKEN)):
            spool.write(self._path(WAITING, number), {"text": text})

    def withdraw(self, number: int) -> None:
        spool.remove(self._path(WAITING, number))

    def due(self) -> dict[int, str]:
        """As much as can be handed over at once, oldest first."""
        lost = {
            number: self._text(QUEUED, number)
            for number in self.numbers(QUEUED)
            if time.time() - os.path.getmtime(self._path(QUEUED, number)) > QUEUE_SECONDS
        }
        due: dict[int, str] = {}
        for number, text in (lost | self.texts(WAITING)).items():
            if due and len(text) + sum(map(len, due.values())) > MOST_CHARACTERS:
                break
            due[number] = text
        return due

    def texts(self, stage: str) -> dict[int, str]:
        return {number: self._text(stage, number) for number in self.numbers(stage)}

    def move(self, numbers: list[int], to: str) -> None:
        for number in numbers:
            for stage in (WAITING, QUEUED):
                if os.path.exists(path := self._path(stage, number)):
                    os.utime(path)
                    os.replace(path, self._path(to, number))

    def _text(self, stage: str, number: int) -> str:
        return str(spool.read(self._path(stage, number)).get("text", ""))

    def _path(self, stage: str, number: int) -> str:
        return os.path.join(self.folder, f"{stage}-{number}")
