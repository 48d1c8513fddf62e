"""Pull requests and web addresses, as GitHub, GitLab, Bitbucket and their like spell them."""

import re
from urllib.parse import quote

_REMOTE = re.compile(
    r"(?:(?P<web>https?)://(?:[^/]*@)?(?P<site>[\w.-]+(?::\d+)?)/"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<host>[\w-]+\.[\w.-]+)(?::\d+)?/"
    r"|(?:[\w.-]+@)?(?P<short>[\w-]+\.[\w.-]+):/?)"
    r"(?P<path>[\w.~%-]+(?:/[\w.~%-]+)+)/?(?:[?#].*)?",
    re.ASCII,
)
_MERGED = re.compile(
    r"^Merge pull request #(\d{1,9})\b|\((?:pull request )?[#!](\d{1,9})\)$|^Merged PR (\d{1,9}):"
)
_MERGED_ON_GITLAB = re.compile(r"^See merge request \S*!(\d{1,9})$", re.MULTILINE)
_NAMED = re.compile(
    r"(?:(?P<of>[\w.-]+/[\w.-]+)(?:/-)?(?:/(?:pulls?|pull-requests|merge_requests)/|[#!])"
    r"|\b(?:gh|pr|mr|pull request|merge request)[-: ]?[#!]?|(?<!\w)[#!])(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)
_LONGEST = 500
_PAGES = {
    "gitlab": {"commit": "-/commit", "branch": "-/tree", "pull": "-/merge_requests"},
    "bitbucket": {"commit": "commits", "branch": "branch", "pull": "pull-requests"},
    "codeberg": {"commit": "commit", "branch": "src/branch", "pull": "pulls"},
    "": {"commit": "commit", "branch": "tree", "pull": "pull"},
}


def web_address(remote: str) -> str:
    """Without any name or password. Empty for a remote that has none, such as a folder."""
    if not (found := _REMOTE.fullmatch(remote.strip()[:_LONGEST])):
        return ""
    site = found["site"] or found["host"] or found["short"]
    return f"{found['web'] or 'https'}://{site}/{found['path'].removesuffix('.git')}"


def link(forge: str, page: str, name: object) -> str:
    """The page of a `commit`, a `branch` or a `pull`. `forge` may come from another machine."""
    if not (address := web_address(forge)):
        return ""
    site = address.split("/")[2]
    pages = next(pages for word, pages in _PAGES.items() if word in site)
    return f"{address}/{pages[page]}/{quote(str(name))}"


def merged_pull(subject: str, body: str) -> int:
    """The pull request that this commit merged or squashed, or 0."""
    found = _MERGED.search(subject) or _MERGED_ON_GITLAB.search(body)
    return int(found[found.lastindex or 0]) if found else 0


def named_pulls(text: str, forge: str = "") -> list[int]:
    """Without those of another repository."""
    return [
        int(found["number"])
        for found in _NAMED.finditer(text[:_LONGEST])
        if not (found["of"] and forge) or forge.lower().endswith(f"/{found['of'].lower()}")
    ]
