"""What a coding agent runs: the MCP server."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from stalework.models import Agent
from tests.support.commands import remote  # noqa: F401
from tests.support.shop import shop_checkout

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
        answer = {"message_id": ping["id"], "text": "In a long build"}
        assert "is for PinkHill" in await refusal(client, "answer_message", agent="Blue", **answer)
        await call(client, "answer_message", **answer)
        assert (await call(client, "list_stale_work"))["beads"] == []

        tried = {"goal": "types", "result": "failed", "value": "3 errors", "direction": "lower"}
        for _ in range(4):
            goal = await call(client, "report_attempt", **tried)
        assert (goal["current"], goal["direction"]) == (3, "lower")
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
