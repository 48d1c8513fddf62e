import random

from stalework.repository.revisions import Sieve


def test_the_sieve_passes_exactly_the_lines_that_no_version_had_before():
    dice, sieve, seen = random.Random(1), Sieve(), set()
    lines = [b"%d\n" % n for n in range(300)]
    for turn in range(300):
        place = dice.randrange(len(lines))
        new = [b"%d.%d\n" % (turn, n) for n in range(dice.randrange(3))]
        lines[place : place + dice.randrange(3)] = [*new, dice.choice(lines)]
        data = b"".join(lines)[: dice.choice([None, -1])]
        expected = set(data.splitlines(keepends=True)) - seen
        assert set(sieve.new_lines(dice.choice("ab"), data)) == expected
        seen |= expected
    assert sieve.runs["a"]
