"""Agents that finish, stall, crash, wait, pause and fall silent."""

import random
from itertools import product

from stalework.demo.stage import Moments, Stage, days, minutes
from stalework.services.agents import mailbox
from stalework.services.agents.decisions import set_switches
from stalework.services.beads import decisions
from stalework.services.escalations import decisions as escalation_decisions

_CHORES = ("Add tests for", "Speed up", "Translate", "Log errors in", "Fix the layout of", "Cache")
_PAGES = (
    "the cart", "the product page", "the order history", "the address book", "search results",
    "the invoice", "the sign-up form", "the returns form", "the category menu", "the reviews",
)  # fmt: skip
_SERVICES = (
    "orders", "payments", "stock", "search", "email", "images", "reviews", "sessions", "tax",
    "shipping", "reports", "coupons",
)  # fmt: skip
_SHOP_AGENTS = ("BlueHeron", "BlueHeron", "GreenFinch", "RedMaple")


def daily_work(stage: Stage) -> Moments:
    """Each day two beads are finished. On some days one waits first, for a build or a reply."""
    chance, tracker = random.Random(1), stage.tracker
    chores = [" ".join(words) for words in product(_CHORES, _PAGES)]
    chance.shuffle(chores)
    stalls = {28: 55, 25: 50, 22: 42, 17: 45, 14: 30, 11: 34, 7: 25, 6: 32, 4: 24, 2: 26, 1: 18}
    slow_builds = (25, 14, 7)
    for day in range(29, 0, -1):
        yield days(day)
        agent, done, slow = chance.choice(_SHOP_AGENTS), f"shop-{day}a", f"shop-{day}b"
        for key in (done, slow):
            tracker.start(key, chores.pop(), stage.now - minutes(chance.randint(70, 300)), agent)
        tracker.close(done, stage.now - minutes(chance.randint(0, 50)))
        if day in stalls:
            asks = day not in slow_builds
            report = {"state": "waiting", "note": "May I add a dependency?"} if asks else {}
            stage.heartbeat(agent, bead=slow, **report)
            yield days(day) - minutes(stalls[day])
            if asks:
                asker = stage.project.agents.get(name=agent)
                mailbox.reply_to_agent(asker, text="Yes, if it is maintained.", **stage.decision)
            for letter in stage.heartbeat(agent, bead=slow):
                if letter.kind == letter.Kind.PING:
                    mailbox.answer_message(letter, text="The build was slow.", now=stage.now)
            stage.heartbeat(agent, state="exited")
        tracker.close(slow, stage.now)


def leftovers(stage: Stage) -> Moments:
    """Beads that nobody works on: one without a holder, and one that a person holds."""
    yield days(3)
    stage.tracker.start("shop-m1", "Tidy the footer's links", stage.now, "", priority=3)
    yield minutes(180)
    stage.tracker.start("shop-m2", "Approve the new terms of sale", stage.now, "legal-desk")
    yield minutes(50)
    set_switches(stage.project.agents.get(name="legal-desk"), is_person=True, **stage.decision)
    waiting = stage.escalations(stage.project.beads.get(key="shop-m2"))
    escalation_decisions.snooze(waiting, duration=days(1), **stage.decision)


def unpushed_work(stage: Stage) -> Moments:
    """A dead agent keeps its bead, since it reported work that was never pushed."""
    yield minutes(50)
    key, title = "shop-p7", "Split payments across two cards"
    stage.tracker.start(key, title, stage.now - minutes(45), "GreyWolf", priority=1)
    for number, follower in enumerate(("Refund a split payment", "Show both cards on the invoice")):
        stage.tracker.create(f"{key}.{number + 1}", follower, stage.now, waits_for=[key])
    stage.heartbeat("GreyWolf", state="exited", branch="split-payments", unpushed=True)


def work_in_hand(stage: Stage) -> Moments:
    """Live agents: one is busy, and one slow enough to be pinged."""
    yield minutes(50)
    stage.tracker.start("shop-w1", "Rebuild the search index", stage.now, "BlueHeron")
    stage.heartbeat("BlueHeron", bead="shop-w1")
    yield minutes(0)
    stage.heartbeat("BlueHeron", bead="shop-w1", note="Indexing 40,000 products")
    stage.tracker.start("shop-w2", "Show delivery dates", stage.now - minutes(8), "GreenFinch")
    stage.heartbeat("GreenFinch", bead="shop-w2")


def crashes(stage: Stage) -> Moments:
    """On some days an agent exits with beads in hand, and the patrol gives them to the backup."""
    tracker, lost = stage.tracker, {27: 2, 23: 1, 18: 4, 12: 2, 8: 5, 5: 3, 3: 6}
    yield days(29)
    stage.heartbeat("SilverOwl")
    stage.heartbeat("GoldBadger")
    backup, orchestrator = stage.project.agents.order_by("pk")
    set_switches(backup, is_backup=True, **stage.decision)
    set_switches(orchestrator, is_orchestrator=True, **stage.decision)
    for day in range(28, 0, -1):
        yield days(day)
        services = _SERVICES[day % 6 :][: lost.get(day, 0)]
        titles = {f"infra-{day}.{n}": f"Patch the {each} hosts" for n, each in enumerate(services)}
        for number, (key, title) in enumerate(titles.items()):
            tracker.start(key, title, stage.now - minutes(35 + 4 * day * number), "RustyCrab")
        if titles:
            stage.heartbeat("SilverOwl")
            stage.heartbeat("RustyCrab", state="exited")
            yield days(day) - minutes(25)
            stage.heartbeat("SilverOwl")
        for key in titles:
            tracker.update(key, stage.now, assignee=stage.project.beads.get(key=key).assignee)
            tracker.close(key, stage.now)


def silence(stage: Stage) -> Moments:
    """An agent with a dozen beads stops its heartbeats and ignores its pings."""
    yield minutes(72)
    for number, service in enumerate(_SERVICES, 1):
        key, title = f"infra-c4.{number}", f"Move {service} to the new cluster"
        stage.tracker.start(key, title, stage.now, "AmberFox", priority=1)
        if number <= 7:
            follower = f"Retire the old {service} hosts"
            stage.tracker.create(f"infra-r9.{number}", follower, stage.now, waits_for=[key])
    stage.heartbeat("AmberFox", branch="new-cluster")
    for before_end in (40, 30, 20, 10, 0):
        yield minutes(before_end)


def approval(stage: Stage) -> Moments:
    """An agent waits for a person's word."""
    yield minutes(72)
    stage.tracker.start("infra-k3x.2", "Rotate the signing keys", stage.now, "TealOtter")
    yield minutes(40)
    note = "May I run the migration? It signs everyone out."
    stage.heartbeat("TealOtter", state="waiting", bead="infra-k3x.2", note=note)


def rate_limit(stage: Stage) -> Moments:
    """A paused agent keeps its bead."""
    yield minutes(72)
    stage.tracker.start("infra-d2", "Document the restore drill", stage.now, "PinkHill")
    stage.heartbeat("PinkHill", state="paused", until=stage.now + minutes(480), note="Rate limit")


def hand_over(stage: Stage) -> Moments:
    """A reviewer takes a bead from an agent that was never heard from."""
    key = "infra-t5"
    yield minutes(40)
    stage.tracker.start(key, "Renew the certificates", stage.now - minutes(65), "CoralWren")
    yield minutes(20)
    bead, note = stage.project.beads.get(key=key), "They expire this week."
    decisions.reassign([bead], assignee="SilverOwl", note=note, **stage.decision)
    yield minutes(0)
    stage.heartbeat("SilverOwl", bead=key)
    stage.heartbeat("GoldBadger")


def laptop(stage: Stage) -> Moments:
    """A checkout that synced once a day, and then stopped."""
    for day, page in zip((3, 2, 1), _PAGES, strict=False):
        yield days(day) + minutes(125)
        for number, platform in enumerate(("Android", "iOS"), 1):
            title, started_at = f"Build {page} for {platform}", stage.now - minutes(12 * number)
            stage.tracker.start(f"mobile-{day}.{number}", title, started_at, "IvoryLark")
            if day > 1:
                stage.tracker.close(f"mobile-{day}.{number}", stage.now)
    yield minutes(120)
    yield minutes(0)


SHOP = (daily_work, leftovers, unpushed_work, work_in_hand)
INFRA = (crashes, silence, approval, rate_limit, hand_over)
MOBILE = (laptop,)
