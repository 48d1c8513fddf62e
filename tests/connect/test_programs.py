import json
import tomllib

import pytest

from stalework.connect.programs import PROGRAMS
from stalework.connect.programs.base import VARIABLES


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_the_mcp_server_is_given_the_agents_variables(program):
    if program.mcp_file.endswith(".toml"):
        server = tomllib.loads(program.mcp_configuration)["mcp_servers"]["stalework"]
        passed_on = server["env_vars"]
    else:
        server = json.loads(program.mcp_configuration)["mcpServers"]["stalework"]
        passed_on = server["env"]
    assert [server["command"], *server["args"]] == ["stalework", "mcp"]
    assert tuple(passed_on) == VARIABLES
