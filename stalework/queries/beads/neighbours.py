"""Reads the graph of beads' dependencies: all of it, or what lies around a few."""

from collections.abc import Callable, Collection, Iterable

from django.db.models import Case, F, Q, Value, When

from stalework.models import Project
from stalework.models.beads import FINISHED, BeadQuerySet
from stalework.rows import batches
from stalework.rules.relations import Node

MOST_NODES = 2000
MOST_QUERIES = 60
_CLOSED = "closed"

Numbered = dict[str, tuple[int, Node]]


class TooFarError(Exception):
    """It would be quicker to read the whole graph."""


def all_nodes(project: Project, blockers: set[str]) -> dict[str, Node]:
    """A finished bead without parents matters only if it is one of `blockers`."""
    present = project.beads.present()
    nodes = _read(present.filter(~FINISHED | ~Q(parents=[])))
    for keys in batches(blockers - nodes.keys()):
        nodes |= _read(present.filter(key__in=keys))
    return _in_order(nodes)


class Neighbourhood:
    """Walks along the links, one step for each query. Its methods may raise TooFarError."""

    def __init__(self, project: Project) -> None:
        self.project, self.queries = project, 0
        self.nodes: Numbered = {}
        self.asked: set[str] = set()
        self.linked: dict[str, set[str]] = {}

    def affected_by(self, keys: Collection[str], former: Collection[str]) -> set[str]:
        """The beads whose relations may depend on these, or on a link to one of `former`."""
        start = {*keys, *former}
        above = _reach(start, lambda step: (key for n in self._get(step) for key in n.parents))
        ahead = _reach(start, lambda step: (key for n in self._get(step) for key in _awaited(n)))
        return above | ahead | {*self._waiters({*keys})}

    def bearing_on(self, keys: set[str]) -> dict[str, Node]:
        """At least the nodes on which the relations of these beads depend."""
        self._get({key for node in self._get(keys) for key in node.blockers})
        _reach(keys, lambda step: (n.id for n in self._into(step) if step.intersection(n.parents)))
        _reach(keys, self._waiters)
        return _in_order(self.nodes)

    def _waiters(self, keys: set[str]) -> Iterable[str]:
        return (node.id for node in self._into(keys) if keys.intersection(_awaited(node)))

    def _into(self, keys: set[str]) -> list[Node]:
        """Those that have, or once had, a link to one of these."""
        if new := keys - self.linked.keys():
            links = self.project.links.filter(target__in=new).values_list("target", "key")
            found = links[: MOST_NODES + 1]
            self._spend(len(found))
            self.linked |= {key: set() for key in new}
            for target, key in found:
                self.linked[target].add(key)
        return self._get({key for target in keys for key in self.linked[target]})

    def _get(self, keys: set[str]) -> list[Node]:
        if new := keys - self.asked:
            self.asked |= new
            self._spend(len(self.asked))
            self.nodes |= _read(self.project.beads.present().filter(key__in=new))
        return [self.nodes[key][1] for key in keys if key in self.nodes]

    def _spend(self, size: int) -> None:
        self.queries += 1
        if size > MOST_NODES or self.queries > MOST_QUERIES:
            raise TooFarError


def _awaited(node: Node) -> Iterable[str]:
    return () if node.status == _CLOSED else node.blockers


def _reach(start: set[str], onward: Callable[[set[str]], Iterable[str]]) -> set[str]:
    reached, step = {*start}, start
    while step := {*onward(step)} - reached:
        reached |= step
    return reached


def _read(beads: BeadQuerySet) -> Numbered:
    status = Case(When(FINISHED, then=Value(_CLOSED)), default=F("status"))
    rows = beads.values_list(
        "pk", "key", status, "updated_at", "commented_at", "parents", "blockers", "committed_at"
    )
    return {row[1]: (row[0], Node.of(*row[1:])) for row in rows}


def _in_order(nodes: Numbered) -> dict[str, Node]:
    """As they were stored, so that the same waiting beads are named however they were found."""
    return {node.id: node for _, node in sorted(nodes.values())}
