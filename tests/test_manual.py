"""The manual's examples give the results that it shows, and its links and defaults are right."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from stalework.cli.main import cli
from stalework.repository.settings import read_settings
from stalework.rules.policy import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FORMAT_PAGES = [page for page in PAGES if page.parent.name == "formats"]

# An example is each file as "`path`:" above a fence, and then a `console` fence with the result.
EXAMPLE_FILE = re.compile(r"^`([^`\n]+)`:\n\n```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
EXAMPLE_RUN = re.compile(r"^```console\n\$ stalework (.*?)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SETTING_ROW = re.compile(r"^\| `(\w+\.\w+)` \| (?:`(.*?)`|none) \|", re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def text(page):
    return page.read_text(encoding="utf-8")


def tokens(page):
    return MarkdownIt().enable("table").parse(text(page))


def links(page):
    """Each link and image that stays in the repository, as its file and its anchor."""
    inline = (child for token in tokens(page) for child in token.children or ())
    for address in (each.attrGet("href") or each.attrGet("src") for each in inline):
        if address and "://" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    headings = (found[n + 1].content for n, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", FORMAT_PAGES, ids=name)
def test_a_formats_example_gives_the_result_that_is_shown(page, tmp_path, monkeypatch):
    files, runs = EXAMPLE_FILE.findall(text(page)), EXAMPLE_RUN.findall(text(page))
    assert files
    assert runs
    for path, content in files:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for command, shown in runs:
        result = CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)
        status = 1 if shown.endswith(" stale.\n") else 0
        assert (result.stdout, result.exit_code) == (shown, status), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert set(PAGES) - linked <= {ROOT / "README.md"}


def test_each_setting_is_listed_once_with_its_real_default():
    rows = [row for page in PAGES for row in SETTING_ROW.findall(text(page))]
    assert sorted(key for key, _ in rows) == sorted(SETTINGS)
    for key, written in rows:
        value = {"true": True, "false": False}.get(written, written)
        assert SETTINGS[key].parse(value) == SETTINGS[key].default, key


def test_the_examples_of_settings_are_read_without_a_problem(tmp_path):
    blocks = tuple({f"{setting.block}:" for setting in SETTINGS.values()})
    fences = [each.content for page in PAGES for each in tokens(page) if each.info == "yaml"]
    examples = [fence for fence in fences if fence.startswith(blocks)]
    assert examples
    for example in examples:
        (tmp_path / "stalework.yaml").write_text(example, encoding="utf-8")
        overrides, problems = read_settings(tmp_path)
        assert overrides
        assert problems == []
