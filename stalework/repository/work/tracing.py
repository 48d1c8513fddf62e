"""Which commits are the work on each bead. It asks git nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from stalework.repository.work.facts import Sought
from stalework.repository.work.forges import merged_pull, named_pulls
from stalework.repository.work.graph import LONG_LIVED, Branch, Graph, Node
from stalework.repository.work.names import Names
from stalework.repository.worktrees import Worktree, made_on

_REVERT = re.compile(r'Revert "(.*)"(?: \(#\d+\))?')
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_PULL_SUFFIX = re.compile(r" \(#\d+\)$")
_SQUASHED = "Squashed commit of the following"
_TO_MERGE = re.compile(r"\W*(?:merge|land|ship)\b", re.IGNORECASE)


@dataclass
class Trace:
    commits: set[str] = field(default_factory=set)
    branch: str = ""
    passing: dict[str, str] = field(default_factory=dict)
    """By commit, the words in which it only mentions the bead."""
    awaited_pull: int = 0


class Tracer:
    def __init__(self, graph: Graph, names: Names, worktrees: Sequence[Worktree]) -> None:
        self.graph, self.names, self._worktrees = graph, names, worktrees
        self._mentions: dict[str, set[str]] = defaultdict(set)
        self._passing: dict[str, dict[str, str]] = defaultdict(dict)
        for node in graph.nodes.values():
            for id_, words in names.in_passing(node.body).items():
                self._passing[id_][node.hash] = words
            for id_ in names.in_message(node.subject, node.body):
                self._mentions[id_].add(node.hash)
        self._by_name: dict[str, list[Branch]] = defaultdict(list)
        self._by_bead: dict[str, list[Branch]] = defaultdict(list)
        for branch in graph.branches:
            if branch.name not in (graph.default, *LONG_LIVED):
                self._by_name[branch.name].append(branch)
                for id_ in names.in_name(branch.name):
                    self._by_bead[id_].append(branch)

    def trace(self, bead: Sought, named: Iterable[Worktree]) -> Trace:
        """`named` are the worktrees that name it."""
        found = Trace({*self._mentions[bead.id]}, passing={**self._passing[bead.id]})
        self._add_pulls(bead, found)
        branches = [*self._by_bead[bead.id]]
        for each in named:
            branches += self._by_name[each.branch] or [Branch("", "", each.detached)]
        for branch in dict.fromkeys([*branches, *self._by_name[bead.branch]]):
            # A branch that does not name it may have served other beads before.
            since = None if branch in branches else bead.held_from or bead.created_at
            own = [
                node
                for node in self._own(branch)
                if not (since and node.at < since)
                and not self.names.is_about_another(node.subject, bead.id)
            ]
            found.commits |= {node.hash for node in own}
            found.branch = found.branch or (branch.name if own else "")
        found.commits |= self._merges_of(bead)
        unlanded = found.commits - self.graph.landed
        found.commits |= {twin for hash_ in unlanded for twin in self._twins(hash_, unlanded)}
        found.commits |= self._squashes_of(unlanded)
        found.branch = found.branch or self._branch_with(unlanded)
        return found

    @cached_property
    def undone(self) -> set[str]:
        """Reverts on the default branch, and the commits that they took back."""
        found: set[str] = set()
        subjects: set[str] = set()
        for node in self._landed:
            if node.hash in found or _plain(node.subject) in subjects:
                subjects.discard(_plain(node.subject))
                found.add(node.hash)
            elif revert := _REVERT.fullmatch(node.subject):
                hashes = _REVERTS.findall(node.body)
                subjects |= set() if hashes else {_plain(revert[1])}
                found |= {node.hash, *hashes}
                for merge in filter(None, map(self.graph.nodes.get, hashes)):
                    found |= self.graph.reach(merge.parents[1:], self.graph.mainline)
        return found

    def _own(self, branch: Branch) -> list[Node]:
        graph = self.graph
        if not graph.default:
            return []
        start = graph.mainline if self._is_merged(branch) else graph.shared
        made = () if branch.remote else made_on(self._worktrees[0], branch.name)
        own = graph.reach([branch.tip], start) | graph.landed.intersection(made)
        return [node for hash_ in own if len((node := graph.nodes[hash_]).parents) < 2]

    def _add_pulls(self, bead: Sought, found: Trace) -> None:
        """A title may also name the pull request that gave rise to the bead."""
        arose_at = None if _TO_MERGE.match(bead.title) else bead.created_at
        for text, since in ((bead.title, arose_at), (bead.external_ref, None)):
            for number in named_pulls(text, self.graph.forge):
                if not (node := self._pulls.get(number)):
                    found.awaited_pull = number
                elif since and node.at < since:
                    found.passing[node.hash] = node.subject
                else:
                    found.commits.add(node.hash)

    def _merges_of(self, bead: Sought) -> set[str]:
        """Of its holder's branch, which may have been deleted since."""
        if not (bead.branch and bead.held_from) or bead.branch in (self.graph.default, *LONG_LIVED):
            return set()
        return {node.hash for node in self._merges[bead.branch] if node.at >= bead.held_from}

    def _twins(self, hash_: str, unlanded: set[str]) -> list[str]:
        """What a rebase or a squash made of a commit, on the default branch."""
        node = self.graph.nodes[hash_]
        keys = [node.tree, (node.subject, node.written)]
        keys += [(node.subject, "")] if len(unlanded) == 1 else []
        return [twin.hash for key in keys if (twin := self._copies.get(key)) and twin.at > node.at]

    def _squashes_of(self, unlanded: set[str]) -> set[str]:
        """Those that list all of its commits until then. A lone `wip` could be anyone's."""
        nodes, found = [self.graph.nodes[each] for each in unlanded], set()
        for squash, listed in self._squashes if nodes else ():
            before = [node for node in nodes if node.at <= squash.at and len(node.parents) < 2]
            subjects = {node.subject for node in before}
            if len(subjects) > 1 and subjects <= listed:
                found.add(squash.hash)
        return found

    def _is_merged(self, branch: Branch) -> bool:
        """A pull also merges, and makes the commit that a branch began at look like its own."""
        merge = self._merged_by.get(branch.tip)
        return bool(
            merge and (branch.name in merge.subject or not merge.subject.startswith("Merge "))
        )

    def _branch_with(self, commits: set[str]) -> str:
        return next((self._holders[each] for each in sorted(commits) if each in self._holders), "")

    @cached_property
    def _landed(self) -> list[Node]:
        return [node for node in self.graph.nodes.values() if node.hash in self.graph.landed]

    @cached_property
    def _squashes(self) -> list[tuple[Node, set[str]]]:
        """With the lines of each message, where a forge or git lists what was squashed."""
        return [
            (node, {line.strip().removeprefix("* ") for line in node.body.split("\n")})
            for node in self._landed
            if _plain(node.subject) != node.subject or _SQUASHED in node.subject + node.body
        ]

    @cached_property
    def _merged_by(self) -> dict[str, Node]:
        return {parent: node for node in self._landed for parent in node.parents[1:]}

    @cached_property
    def _pulls(self) -> dict[int, Node]:
        return {n: node for node in self._landed if (n := merged_pull(node.subject, node.body))}

    @cached_property
    def _merges(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self._landed:
            if merged := re.match(
                r"Merge (?:branch '|pull request #\d+ from [^/]+/)([^' ]+)", node.subject
            ):
                found[merged[1]].append(node)
        return found

    @cached_property
    def _copies(self) -> dict[object, Node]:
        found: dict[object, Node] = {}
        for node in self._landed:
            is_squash = _plain(node.subject) != node.subject
            found[node.tree] = found[_plain(node.subject), "" if is_squash else node.written] = node
        return found

    @cached_property
    def _holders(self) -> dict[str, str]:
        """For each commit that has not landed, the oldest branch that has it."""
        found: dict[str, str] = {}
        for branch in reversed(self.graph.branches):
            found |= dict.fromkeys(
                self.graph.reach([branch.tip], self.graph.landed, found), branch.name
            )
        return found


def _plain(subject: str) -> str:
    return _PULL_SUFFIX.sub("", subject)
