"""What a coding agent runs: the MCP server, and the hook as the manual gives it."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from stalework.models import Agent
from tests.api_client import api_client, bead_record
from tests.commands import remote  # noqa: F401
from tests.processes import CHECKOUT
from tests.programs import require
from tests.shop import shop_checkout

pytestmark = pytest.mark.end_to_end


def drive(conversation, env):
    async def main():
        arguments = ["-m", "stalework", "mcp"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=env)
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(main())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_an_agent_runs_its_whole_loop_over_mcp(stalework, tmp_path):
    stalework.run("sync", shop_checkout(tmp_path).root)
    stalework.run("patrol")

    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert len(tools) == 7
        assert tools["list_stale_work"].annotations.read_only_hint

        stale = await call(client, "list_stale_work")
        assert [bead["id"] for bead in stale["beads"]] == ["app-1"]
        assert "G-001" in [gap["id"] for gap in stale["gaps"]]

        (ping,) = (await call(client, "heartbeat", bead="app-1"))["messages"]
        mail = await call(client, "read_messages", include_earlier=True)
        assert (mail["messages"], mail["earlier"]) == ([], [ping])
        await call(client, "answer_message", message_id=ping["id"], text="In a long build")
        assert (await call(client, "list_stale_work"))["beads"] == []

        for _ in range(4):
            goal = await call(client, "report_attempt", goal="types", result="failed", value=3)
        assert (goal["level"], goal["pattern"]) == ("stale", "plateau")
        assert (await call(client, "get_guidance", goal="types"))["iteration"] == 4

        gaps = [{"id": "G-1", "question": "Which errors are shown?", "first_seen_iteration": 1}]
        loop = await call(client, "report_gaps", spec="002-cart", iteration=3, gaps=gaps)
        assert loop["gaps"][0]["refined_question"]["suggestions"]
        assert (await call(client, "get_guidance", spec="002-cart"))["action"] == "continue"

        assert "until: " in await refusal(client, "heartbeat", state="paused", until="soon")
        assert "no goal typo" in await refusal(client, "get_guidance", goal="typo")

    drive(conversation, stalework.env | {"STALEWORK_AGENT": "PinkHill"})


@pytest.mark.usefixtures("remote")
def test_against_a_server_the_project_is_the_tokens(other_project):
    async def conversation(client):
        assert "Give `agent`" in await refusal(client, "heartbeat")
        await call(client, "heartbeat", agent="BlueLake")

    drive(conversation, {name: os.environ[name] for name in ("STALEWORK_URL", "STALEWORK_TOKEN")})
    assert Agent.objects.get().project.slug == "shop"


@pytest.mark.usefixtures("remote")
def test_the_manuals_hook_reports_unpushed_work_and_hands_over_the_mail(project, tmp_path):
    require("jq")
    subprocess.run([require("git"), "init", "-q", "-b", "fix", tmp_path], check=True)
    manual = (CHECKOUT / "docs/agents.md").read_text()
    (tmp_path / "hook").write_text(re.search(r"```sh\n(#!/bin/sh.*?)```", manual, re.DOTALL)[1])
    api = api_client(project)
    api.post("beads/", [bead_record()])
    api.post("pings/", {"beads": ["app-1"]})

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "STALEWORK_AGENT": "PinkHill", "STALEWORK_PROJECT": "shop"}
    printed = subprocess.check_output(
        ["sh", "hook", "working"], input=b"{}", cwd=tmp_path, env=env | {"STALEWORK_RUN": "s1"}
    )
    assert "app-1" in json.loads(printed)["hookSpecificOutput"]["additionalContext"]
    agent = Agent.objects.get()
    assert (agent.branch, agent.unpushed, agent.heartbeats.get().run) == ("fix", True, "s1")
