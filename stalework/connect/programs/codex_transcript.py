"""A command's exit status, which Codex writes in its transcript and does not tell a hook."""

import json
from pathlib import Path
from typing import Any

TAIL_BYTES = 2**19


def has_failed(event: dict[str, Any]) -> bool | None:
    """The transcript's shape is not documented, so whatever does not fit leaves it unknown."""
    try:
        call, path = event["tool_use_id"], Path(event["transcript_path"])
        if not path.is_file():
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).splitlines()
        for line in reversed(lines):
            if call.encode() in line and b'"exit_code":' in line:
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call and isinstance(item["exit_code"], int):
                    return item["exit_code"] != 0
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return None
