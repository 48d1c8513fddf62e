"""One look at a clone: four calls to git, and three for each worktree that a bead leads to."""

import socket
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec

from stalework.repository.files import clean
from stalework.repository.formats import all_formats
from stalework.repository.git import GitError
from stalework.repository.snapshot import LONGEST_KEY, BeadFacts
from stalework.repository.work.changes import read_uncommitted
from stalework.repository.work.facts import MOST_COMMITS, Commit, Sighting, Sought, Survey
from stalework.repository.work.forges import merged_pull, named_pulls
from stalework.repository.work.graph import LONG_LIVED, Graph, Node, read_graph, with_work
from stalework.repository.work.marks import digest, files_mark, refs_mark
from stalework.repository.work.names import Names
from stalework.repository.work.tracing import Trace, Tracer
from stalework.repository.worktrees import Worktree, list_worktrees
from stalework.rules.beads import DONE, NOT_UNDER_WAY
from stalework.rules.work import Work

_LONGEST_SUBJECT = 200
_OF_THE_HOLDER = ("branch", "folder", "machine", "held_from")


def seek(id_: str, title: str, external_ref: str, created_at: datetime | None) -> Sought:
    title = title if named_pulls(title) else ""
    return Sought(id=id_, title=title, external_ref=external_ref, created_at=created_at)


def sought_after(known: Iterable[Sought], beads: Iterable[BeadFacts]) -> list[Sought]:
    """What a server seeks, brought up to date with the beads that were just read."""
    sought = {each.id: each for each in known}
    for bead in beads:
        if bead.is_work and bead.category != DONE and bead.status not in NOT_UNDER_WAY:
            fresh = seek(bead.id, bead.title, bead.external_ref, bead.created_at)
            held = sought.get(bead.id, fresh)
            place = {name: getattr(held, name) for name in _OF_THE_HOLDER}
            sought[bead.id] = msgspec.structs.replace(fresh, **place)
        elif bead.status != "open":
            sought.pop(bead.id, None)
    return sorted(sought.values(), key=lambda each: each.id)


def survey(root: Path, sought: Sequence[Sought], known: Collection[str] = ()) -> Survey | None:
    """None outside git. While its mark is one of those `known`, git is not run."""
    worktrees = list_worktrees(root)
    return Surveyor(worktrees, sought).survey(known) if worktrees[0].git_dir else None


def watch_refs(root: Path) -> Callable[[], bool]:
    """A question that says yes at first, and then if a branch has moved since it was last asked."""
    marks = [""]

    def has_moved() -> bool:
        marks.append(refs_mark(list_worktrees(root)))
        return marks.pop(0) != marks[0]

    return has_moved


class Surveyor:
    def __init__(self, worktrees: Sequence[Worktree], sought: Sequence[Sought]) -> None:
        self.worktrees, self.sought, self.machine = worktrees, sought, socket.gethostname()
        main = next((each for each in worktrees if each.is_main), worktrees[0])
        self.names = Names((each.id for each in sought), project=(main.top or main.path).name)
        self.skipped = {name for each in all_formats().values() for name in each.bookkeeping}
        self.named: dict[str, list[Worktree]] = defaultdict(list)
        for each in worktrees:
            folder = each.top.name if each.top and not each.is_main else ""
            for id_ in self.names.in_name(f"{each.branch}/{folder}"):
                self.named[id_].append(each)
        self._uncommitted = cache(lambda top: read_uncommitted(top, self._is_work))

    def survey(self, known: Collection[str]) -> Survey:
        # Taken first, so that a change during the survey shows next time.
        used = {each for bead in self.sought for each in self._worktrees_of(bead)}
        files = [files_mark(each, self.skipped) for each in self.worktrees if each in used]
        mark = digest(
            self.machine, refs_mark(self.worktrees), files, msgspec.json.encode(self.sought)
        )
        found = Survey(
            machine=clean(self.machine),
            clone=clean(str(self.worktrees[0].path)),
            mark=mark if all(files) else "",
        )
        if found.mark and found.mark in known:
            return found
        try:
            found.sightings = self._sightings() if self.sought else []
        except GitError as error:
            found.mark = ""
            found.sightings = [
                Sighting(bead=each.id, doubt=clean(str(error))) for each in self.sought
            ]
        return found

    def _is_work(self, path: str) -> bool:
        return self.skipped.isdisjoint(path.split("/"))

    def _worktrees_of(self, bead: Sought) -> list[Worktree]:
        """Those that name it, and then the one that its holder worked in."""
        is_own = bead.branch not in ("", *LONG_LIVED)
        theirs = [each for each in self.worktrees if is_own and each.branch == bead.branch]
        if bead.folder:
            is_here = bead.machine in ("", self.machine)
            around = (
                each
                for each in self.worktrees
                if each.top and Path(bead.folder).is_relative_to(each.top)
            )
            theirs = sorted(around, key=lambda each: len(str(each.top)))[-1:] if is_here else []
        return list(dict.fromkeys([*self.named[bead.id], *theirs]))

    def _sightings(self) -> list[Sighting]:
        graph = read_graph(self.worktrees, is_side=lambda name: bool(self.names.in_name(name)))
        tracer = Tracer(graph, self.names, self.worktrees)
        traces = {bead.id: tracer.trace(bead, self.named[bead.id]) for bead in self.sought}
        # What the oldest commits of a shallow clone changed cannot be told.
        traced = {
            hash_ for trace in traces.values() for hash_ in (*trace.commits, *trace.passing)
        } - graph.cut
        real = with_work(
            self.worktrees[0].path, map(graph.nodes.__getitem__, traced), self._is_work
        )
        order = {hash_: index for index, hash_ in enumerate(graph.nodes)}
        found = []
        for bead in self.sought:
            trace = traces[bead.id]
            kept = sorted((trace.commits & real) - tracer.undone, key=order.__getitem__)
            sighting = _sighting(graph, trace, [graph.nodes[each] for each in kept])
            found.append(sighting)
            if passing := real.intersection(trace.passing) - trace.commits:
                sighting.mention = min(passing, key=order.__getitem__)
                words = " ".join(trace.passing[sighting.mention].split()).lstrip("-* ")
                sighting.mention_text, sighting.forge = clean(words[:_LONGEST_SUBJECT]), graph.forge
            sighting.reverted = tuple(sorted(trace.commits & tracer.undone)[:MOST_COMMITS])
            sighting.bead, sighting.doubt = bead.id, _doubt(graph, bead, trace)
            self._add_worktree(sighting, bead, graph)
        return found

    def _add_worktree(self, sighting: Sighting, bead: Sought, graph: Graph) -> None:
        for each in self._worktrees_of(bead):
            try:
                change = self._uncommitted(each.top)
            except GitError as error:
                change, sighting.doubt = None, clean(str(error))
            if change or not sighting.worktree:
                sighting.worktree, sighting.uncommitted = clean(str(each.top)), change
                sighting.is_shared = each not in self.named[bead.id]
                if not sighting.branch and each.branch != graph.default:
                    sighting.branch = each.branch[:LONGEST_KEY]
            if change:
                return


def _sighting(graph: Graph, trace: Trace, nodes: Sequence[Node]) -> Sighting:
    if not nodes:
        return Sighting()
    landed = [node for node in nodes if node.hash in graph.landed]
    # However long its branch has grown since, what has landed is not left out.
    shown = {node.hash for node in (*landed[:1], *nodes[: MOST_COMMITS - 1])}
    return Sighting(
        commits=tuple(_commit(graph, node) for node in nodes if node.hash in shown),
        default_branch=graph.default[:LONGEST_KEY],
        is_local=bool(graph.remote and landed and landed[0].hash not in graph.pushed),
        pull=next(filter(None, (merged_pull(node.subject, node.body) for node in landed)), 0),
        awaited_pull=trace.awaited_pull,
        branch=trace.branch[:LONGEST_KEY],
        forge=graph.forge,
    )


def _commit(graph: Graph, node: Node) -> Commit:
    work = Work.PUSHED if node.hash in graph.pushed else Work.COMMITTED
    return Commit(
        hash=node.hash,
        subject=node.subject[:_LONGEST_SUBJECT],
        at=node.at,
        work=Work.LANDED if node.hash in graph.landed else work,
    )


def _doubt(graph: Graph, bead: Sought, trace: Trace) -> str:
    if graph.nodes and not graph.default:
        return "the clone does not say which branch is the default"
    is_newer = graph.horizon and bead.created_at and bead.created_at > graph.horizon
    if trace.commits & graph.cut or (graph.horizon and not is_newer):
        return "the clone is shallow" if graph.cut else "it is older than the commits that are read"
    return ""
