from anyio.from_thread import start_blocking_portal

from stalework.cli.mcp_tools import Tools, build_server


def test_no_tool_needs_approval_by_the_rule_of_codex():
    server = build_server(Tools(None, project=None, agent=None, run=None))
    with start_blocking_portal() as portal:
        hints = {tool.name: tool.annotations for tool in portal.call(server.list_tools)}
    assert {(each.destructive_hint, each.open_world_hint) for each in hints.values()} == {
        (False, False)
    }
    assert {name for name, each in hints.items() if each.read_only_hint} == {
        "get_guidance",
        "list_stale_work",
    }
