"""A first sync of 100,000 beads, and then one of them changes."""

from collections.abc import Iterator

from benchmarks.company.lab import Lab, Row

LARGE, SMALL = 100_000, 1000


def measure(lab: Lab) -> Iterator[Row]:
    installation = lab.install()
    found = installation.call(
        "benchmarks.company.syncs:measure",
        folder=str(installation.folder),
        large=LARGE,
        small=SMALL,
    )

    def ratio(work: str, ours: str, theirs: str, baseline: str, most: int) -> Row:
        times = found[ours] / found[theirs]
        figure, other = f"{found[ours]:.3f} s, {times:.1f}×", f"{found[theirs]:.3f} s {baseline}"  # noqa: RUF001
        return Row(work, figure, other, f"Within {most}×", times <= most)  # noqa: RUF001

    one = f"One bead changes among {LARGE:,}"
    whole = f"{found['first bytes'] / 1e6:.1f} MB for the whole"
    for place in ("remote", "remote, in git"):
        sent = found[f"{place} bytes"] / 1000
        yield Row(f"{one}, {place}: sent", f"{sent:.1f} kB", whole, "Under 10 kB", sent < 10)
        work = f"{one}, {place}: the server's time"
        yield ratio(work, f"{place} large", f"{place} small", f"among {SMALL:,}", 2)
    yield ratio(f"{one}, local", "local", "hash", "to read and hash the file", 3)
    first, copy = f"First remote sync of {LARGE:,}", "COPY" if lab.postgres else "executemany"
    yield ratio(f"{first}: the server's time", "first server", "copy", f"for `{copy}`", 3)
    yield ratio(f"{first}, with the client's reading", "first", "copy", f"for `{copy}`", 3)
