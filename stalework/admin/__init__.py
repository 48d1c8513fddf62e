"""The Django admin. Importing a subject's module registers it."""

from stalework.admin import agents, beads, gaps, goals, people, projects, records
from stalework.admin.site import site

__all__ = ["agents", "beads", "gaps", "goals", "people", "projects", "records", "site"]
