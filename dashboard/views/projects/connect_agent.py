"""What a project's overview gives to copy, to connect an agent."""

import shlex

from django.conf import settings

from stalework.connect import hook
from stalework.connect.programs import PROGRAMS
from stalework.models import Project


def agent_setup(project: Project) -> dict[str, object]:
    variables = {
        "URL": shlex.quote(settings.STALEWORK_BASE_URL),
        "TOKEN": "YOUR_TOKEN",
        "PROJECT": shlex.quote(project.slug),
        "AGENT": "ITS_NAME",
        "RUN": "$(date +%s)",
    }
    exports = (f"export STALEWORK_{name}={value}" for name, value in variables.items())
    return {
        "programs": PROGRAMS,
        "hook_file": hook.SCRIPT_FILE,
        "hook_script": hook.script(),
        "agent_variables": "\n".join(exports),
    }
