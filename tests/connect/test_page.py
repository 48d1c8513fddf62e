import html
import re
from datetime import timedelta

import pytest

from stalework.connect.programs import PROGRAMS
from stalework.connect.programs.base import VARIABLES, Hook, Program, mcp_servers_json

TOY = Program(
    name="toy",
    label="Toy <Agent>",
    hooks_file="~/.toy/hooks.json",
    hooks=(Hook("PostToolUse"), Hook("SessionEnd")),
    timeout_unit=timedelta(milliseconds=100),
    trust_step="Say yes.",
    mcp_file="~/.toy/mcp.json",
    mcp_configuration=mcp_servers_json(),
)


@pytest.fixture
def overview(client, viewer):
    client.force_login(viewer)
    return lambda: client.get("/projects/shop/").text


def to_copy(page):
    return [html.unescape(block) for block in re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL)]


@pytest.mark.parametrize("is_on_the_server", [False, True])
def test_every_programs_configuration_can_be_copied(overview, project, tmp_path, is_on_the_server):
    project.path = str(tmp_path) if is_on_the_server else ""
    project.save()
    blocks = to_copy(overview())
    here = re.compile(r"STALEWORK_HOME=\S+ \S*stalework connect --project shop")
    assert any(map(here.fullmatch, blocks)) == is_on_the_server
    assert any(block.endswith("=YOUR_TOKEN stalework connect --project shop") for block in blocks)
    for program in PROGRAMS:
        assert program.mcp_configuration in blocks
    (exports,) = (block for block in blocks if "export STALEWORK_AGENT=" in block)
    variables = dict(re.findall(r"export (\w+)=(.*)", exports))
    assert (tuple(variables), variables["STALEWORK_PROJECT"]) == (VARIABLES, "shop")


def test_one_line_adds_a_program(overview, request):
    PROGRAMS.append(TOY)
    request.addfinalizer(PROGRAMS.pop)

    section = overview().partition('id="connect-toy"')[2].partition("</details>")[0]
    for words in ("Toy &lt;Agent&gt;", "~/.toy/hooks.json", "Say yes.", "~/.toy/mcp.json"):
        assert words in section
