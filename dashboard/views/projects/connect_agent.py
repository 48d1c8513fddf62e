"""What a project's overview gives to copy, to connect an agent."""

import shlex

from django.conf import settings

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
    exports = [f"STALEWORK_{name}={value}" for name, value in variables.items()]
    connect = f"stalework connect --project {variables['PROJECT']}"
    return {
        "programs": PROGRAMS,
        "connect_here": connect if project.path else "",
        "connect_elsewhere": " ".join([*exports[:2], connect]),
        "agent_variables": "\n".join(f"export {each}" for each in exports),
    }
