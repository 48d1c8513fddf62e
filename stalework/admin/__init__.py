"""The Django admin. Importing a subject's module registers it."""

from stalework.admin import records
from stalework.admin.site import site

__all__ = ["records", "site"]
