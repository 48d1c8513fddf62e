"""Which beads a commit message, a branch or a folder names."""

import re
from collections.abc import Iterable, Iterator

_TOKEN = re.compile(r"\w+(?:[-./]+\w+)*")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_NAME = 300
_KINDS = frozenset({
    "bd", "bead", "beads", "bug", "bugfix", "chore", "docs", "feat", "feature", "fix", "hotfix",
    "issue", "refactor", "task", "test", "wip", "work", "worktree", "wt",
})  # fmt: skip
_CONTINUES_AN_ID = re.compile(r"\.\d|-\d+(?![^\W_])")
_MARKS = re.compile(r"^\S+:|[(\[][^()\[\]]*[)\]]")
_SENTENCE_END = re.compile(r"[.;]\s|\n(?=[ \t]*(?:[-*] |[A-Z\n]))")
_CLAIMS = re.compile(
    r"\W*(clos|fix|resolv|implement|complet|finish|address|refs?\b|part of|(bead|issue|task)s?:)"
    r"|\* .*\(\S+\)$",  # A squash lists the subjects of its commits in this way.
    re.IGNORECASE,
)
_POINTS_ELSEWHERE = re.compile(
    r"\b(follow.?ups?|track(ed|s)|filed|remains?|later|will|todo|next|defer\w*|(un)?block\w*"
    r"|depends?|see|related|not)\b",
    re.IGNORECASE,
)


class Names:
    """Finds exact ids: `app-1` is not in `app-12`, `app-1.2` or `my-app-1`."""

    def __init__(self, ids: Iterable[str], *, project: str = "") -> None:
        self._ids = {id_.lower(): id_ for id_ in ids}
        self._prefixes = {id_.rpartition("-")[0] for id_ in self._ids} - {""}
        self._leaders = _KINDS | {project.lower()}

    def in_message(self, subject: str, body: str = "") -> set[str]:
        """The beads that a commit is work on. A body also names others, in passing."""
        if subject.startswith("Merge "):
            # What is merged into a bead's branch is somebody else's work.
            found = self.in_name(re.sub(r"^(Merge .*branch .*) into \S+$", r"\1", subject))
        else:
            found = self._in_text(subject)
        for sentence, ids in self._sentences(body):
            if _CLAIMS.match(sentence) or len(self._alike(f"{subject}\n{body}")) == 1:
                found |= ids
        return found

    def in_passing(self, body: str) -> dict[str, str]:
        """What a body says of each bead, unless that it is work for another day."""
        return {id_: sentence for sentence, ids in self._sentences(body) for id_ in ids}

    def in_name(self, name: str) -> set[str]:
        """In a branch or a folder, words may be joined to an id, as in `fix/app-1-csv`."""
        parts = re.split(r"[/\s'\"]", name.lower()[:_LONGEST_NAME])
        return {id_ for part in parts for id_ in self._in_part(part)}

    def is_about_another(self, subject: str, id_: str) -> bool:
        """Whether the subject is marked with some other bead of the same tracker, and not this."""
        marks = self._alike(" ".join(_MARKS.findall(subject)))
        named = self._in_text(subject)
        return bool(marks or named) and id_ not in named

    def _sentences(self, body: str) -> Iterator[tuple[str, set[str]]]:
        for sentence in _SENTENCE_END.split(body) if self._in_text(body) else ():
            if (ids := self._in_text(sentence)) and not _POINTS_ELSEWHERE.search(sentence):
                yield sentence.strip(), ids

    def _in_text(self, text: str) -> set[str]:
        found = set()
        for token in self._tokens(text):
            if token in self._ids:
                found.add(self._ids[token])
            elif "/" in token:
                found |= self.in_name(token)
        return found

    def _alike(self, text: str) -> set[str]:
        """What is spelled like an id. Most are of finished beads, which are not known here."""
        return {each for each in self._tokens(text) if each in self._ids or self._is_alike(each)}

    def _is_alike(self, token: str) -> bool:
        return "/" not in token and token.rpartition("-")[0] in self._prefixes

    def _tokens(self, text: str) -> list[str]:
        return _TOKEN.findall(text.lower())

    def _in_part(self, part: str) -> Iterator[str]:
        words, taken = list(_WORD.finditer(part)), 0
        for index, first in enumerate(words):
            before = part[: first.start()]
            # One word ahead of it is likelier another tracker's prefix than a description.
            is_prefixed = index == 1 and before.endswith("-") and words[0][0] not in self._leaders
            if first.start() < taken or is_prefixed:
                continue
            for last in reversed(words[index:]):
                id_ = self._ids.get(part[first.start() : last.end()])
                if id_ and not _CONTINUES_AN_ID.match(part, last.end()):
                    taken = last.end()
                    yield id_
                    break
