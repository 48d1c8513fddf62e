import re

import pytest

TABS = ["Overview", "Settings", "Members", "Tokens", "Alerts", "History"]


@pytest.mark.parametrize("tab", TABS[1:])
def test_a_projects_tab_is_marked_among_all_the_others(client, project_admin, tab):
    client.force_login(project_admin)

    text = client.get(f"/projects/shop/{tab.lower()}/").text

    links = re.findall(r'<a href="/projects/shop/[^"]*" ([^>]*)>(\w+)</a>', text)
    assert [name for _, name in links] == TABS
    assert [name for current, name in links if current] == [tab]
    assert f"<title>{tab} · shop" in text
