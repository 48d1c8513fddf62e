"""What a checkout's project is called when nobody names it."""

import re
import unicodedata
from pathlib import Path

LONGEST_SLUG = 80


def folder_slug(root: Path) -> str:
    name = unicodedata.normalize("NFKD", root.name).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[-.\s]+", "-", re.sub(r"[^\w.\s-]", "", name)).strip("-_")
    return slug[:LONGEST_SLUG] or "project"
