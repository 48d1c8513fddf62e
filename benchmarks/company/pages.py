"""The pages of a company with 20,000 beads and 10,000 escalations."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from http.client import HTTPConnection

from benchmarks import load
from benchmarks.company.lab import FIRST_RELEASE, Installation, Lab, Row
from benchmarks.timing import side_by_side

TEAMS = 100
TURNS = 21
FULL_INBOX = 40
PAGES = {"Inbox": "/", "Agents": "/agents/", "Insights": "/insights/"}
_SEED = "benchmarks.company.stalled"


def measure(lab: Lab) -> Iterator[Row]:
    many, one, old = lab.install(), lab.install(), lab.install(FIRST_RELEASE)
    people = [
        site.call(f"{_SEED}:seed", teams=TEAMS, projects=projects)
        for site, projects in ((many, TEAMS), (one, 1), (old, 1))
    ]
    with ExitStack() as stack:
        ports = [_serve(stack, site) for site in (many, one, old)]
        readers = {
            "many": (ports[0], people[0]["all"]),
            "one": (ports[1], people[1]["all"]),
            "one of many": (ports[0], people[0]["first"]),
        }
        queries = [
            site.call(f"{_SEED}:count_queries", cookie=cookies["all"], paths=[*PAGES.values()])
            for site, cookies in ((many, people[0]), (one, people[1]))
        ]
        for name, path in PAGES.items():
            taken = _in_turns(path, readers)
            ratio, counts = taken["many"] / taken["one"], [each[path] for each in queries]
            yield Row(
                f"{name} with {TEAMS} projects",
                f"{taken['many']:.0f} ms, {ratio:.2f} times, {counts[0]} queries",
                f"{taken['one']:.0f} ms and {counts[1]} queries for one project with all the data;"
                f" {taken['one of many']:.0f} ms for one of the {TEAMS}",
                "1.5 times, fixed queries",
                ratio <= 1.5 and counts[0] == counts[1],
            )
        taken = _in_turns("/", {"now": readers["one"], "then": (ports[2], people[2]["all"])})
        yield Row(
            "Inbox with 10,000 stalled items",
            f"{taken['now']:.0f} ms, {taken['now'] / taken['then']:.2f} times",
            f"{taken['then']:.0f} ms in 0.1.0",
            "0.5 times",
            taken["now"] <= taken["then"] / 2,
        )


def _serve(stack: ExitStack, site: Installation) -> int:
    """Without workers, which would judge the seeded rows again."""
    port = load.free_port()
    stack.enter_context(load.running(load.site(port), port, env=site.environment, cwd=site.folder))
    return port


def _in_turns(path: str, readers: dict[str, tuple[int, str]]) -> dict[str, float]:
    """Medians in milliseconds, after some turns in which the sites' threads connect."""
    works = {name: _fetching(path, *reader) for name, reader in readers.items()}
    side_by_side(range(8), works)
    return {name: 1000 * taken for name, taken in side_by_side(range(TURNS), works).items()}


def _fetching(path: str, port: int, cookie: str) -> Callable[[], None]:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def fetch() -> None:
        connection.request("GET", path, headers={"Cookie": cookie})
        response = connection.getresponse()
        rows = response.read().count(b'<tr id="row-')
        if response.status != 200 or (path == "/" and rows != FULL_INBOX):
            raise RuntimeError(f"{path} answered {response.status}, with {rows} rows")

    return fetch
