"""A person, who gets an email with a link to the answer form."""

from stalework.consult.consultants.base import Consultant


class Person(Consultant):
    name = "person"

    def ask(self, prompt: str) -> None:
        """A person answers in their own time."""
