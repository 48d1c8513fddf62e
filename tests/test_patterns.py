import re

from tests.support.processes import CHECKOUT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as in Debian 12, `(?:a|b)*+` matches wrongly. `(?>(?:a|b)*)` does not."""
    assert POSSESSIVE_GROUP.search("(?:a|b)*+")
    found = [
        f"{file.relative_to(CHECKOUT)}:{number}"
        for package in ("stalework", "dashboard")
        for file in (CHECKOUT / package).rglob("*.py")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if POSSESSIVE_GROUP.search(line)
    ]
    assert found == []
