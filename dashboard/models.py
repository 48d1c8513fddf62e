"""The one table that only the pages need."""

from django.db import models


class Submission(models.Model):
    """A form that was acted on, so that sending it again does nothing twice."""

    name = models.CharField(max_length=32, unique=True, help_text="A digest of the form's key.")
    receipt = models.TextField(help_text="The answer, encrypted.")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Submission {self.name}"
