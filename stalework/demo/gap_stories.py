"""Specs whose questions were settled, and some whose questions still wait."""

from stalework.demo.loops import SpecFile, SpecLoop
from stalework.demo.stage import Moments, Stage, days, minutes
from stalework.rules.verdict import Level
from stalework.services.changes.decisions import cancel_change
from stalework.services.escalations import decisions
from stalework.services.gaps import decisions as gap_decisions


def search(stage: Stage) -> Moments:
    """Two stale gaps: one is answered again, and one accepted."""
    yield days(28)
    requirements = ["Search tolerates typing mistakes", "Results are ordered by relevance"]
    loop = SpecLoop(stage, "009-search", "Product search", requirements)
    loop.ask("G-001", "Critical", 1, "How many typos may a search contain?")
    loop.ask("G-002", "Important", 2, "Do sold-out products rank lower?")
    yield days(27)
    loop.iterate()
    loop.answer("G-001", "Be forgiving", "no number given")
    yield days(26)
    loop.iterate()
    yield days(25)
    loop.iterate()
    yield days(25) - minutes(50)
    answer = "One typo in words of up to seven letters, two in longer ones, none in product codes."
    gap_decisions.answer_again(loop.gaps(key="G-001"), answer=answer, **stage.decision)
    gap_decisions.accept_as_known(
        loop.gaps(key="G-002"),
        reason="We have no click data to decide with.",
        decision="Rank them the same, and look again after launch.",
        review_on=(stage.now + days(60)).date(),
        **stage.decision,
    )
    yield days(24)
    loop.iterate()
    loop.set_status("G-001", "resolved")
    loop.finish()


def returns(stage: Stage) -> Moments:
    """Three stale gaps: one is resolved, and two are accepted together."""
    yield days(19)
    requirements = ["Customers can return an order", "Refunds go to the original payment method"]
    loop = SpecLoop(stage, "010-returns", "Returns", requirements)
    loop.ask("G-001", "Important", 1, "Who pays for return shipping?")
    loop.ask("G-002", "Important", 2, "What if the original card has expired?")
    loop.ask("G-003", "Minor", 1, "Can part of a bundle be returned?")
    for day in (18, 17, 16):
        yield days(day)
        loop.iterate()
    yield days(16) - minutes(40)
    note = "The returns policy says that we do, for faulty goods only."
    gap_decisions.resolve(loop.gaps(key="G-001"), note=note, **stage.decision)
    yield days(16) - minutes(95)
    gap_decisions.accept_as_known(
        [*loop.gaps(key="G-002"), *loop.gaps(key="G-003")],
        reason="It happens about twice a month.",
        decision="Support handles it by hand.",
        **stage.decision,
    )
    loop.finish()


def reviews(stage: Stage) -> Moments:
    """One decision is taken back, and another is refused because its row has changed."""
    yield days(14)
    loop = SpecLoop(stage, "008-reviews", "Reviews", ["Customers can review what they bought"])
    loop.ask("G-001", "Important", 1, "Can a review be edited after it is published?")
    for day in (13, 12, 11):
        yield days(day)
        loop.iterate()
    yield days(11) - minutes(30)
    gap_decisions.resolve(loop.gaps(), note="Answered in the wrong spec.", **stage.decision)
    cancel_change(loop.gaps()[0].change_set.get(action="resolve"), **stage.decision)
    yield days(11) - minutes(35)
    gap_decisions.answer_again(loop.gaps(), answer="Yes, for 30 days.", **stage.decision)
    loop.drop("G-001")
    loop.finish()


def gift_cards(stage: Stage) -> Moments:
    """A reviewer stops the loop, to edit the spec by hand."""
    yield days(4)
    loop = SpecLoop(stage, "011-gift-cards", "Gift cards", ["A gift card holds a balance"])
    loop.ask("G-001", "Important", 1, "When does a gift card's balance expire?")
    for day in (3, 2):
        yield days(day)
        loop.iterate()
        loop.answer("G-001", "As the law requires", "the law differs by country")
    yield minutes(180)
    loop.iterate()
    yield minutes(45)
    gap_decisions.edit_by_hand(loop.gaps(), note="This needs a table by country.", **stage.decision)


def checkout(stage: Stage) -> Moments:
    """The loop that is running now, with a gap at every level."""
    yield days(3)
    requirements = [
        "Customers can pay by card",
        "A cart can be saved for later",
        "An order is confirmed by email",
        "Tax is shown before payment",
        "A discount code can be applied",
    ]
    loop = SpecLoop(stage, "012-checkout", "Checkout", requirements)
    loop.ask("G-001", "Important", 1, "Which cards are accepted?")
    loop.ask("G-007", "Important", 2, "How long do saved carts last?")
    yield days(2)
    loop.iterate()
    loop.set_status("G-001", "resolved")
    loop.ask("G-004", "Critical", 1, "What happens when a card is declined?")
    loop.answer("G-004", "Tell the user", "no wording or next step given")
    yield days(1)
    loop.iterate()
    loop.answer("G-004", "Show an error and let them retry", "how many retries?")
    loop.ask("G-008", "Important", 3, "What if the confirmation email fails?")
    loop.answer("G-008", "Try again later", "when, and how often?")
    yield minutes(180)
    loop.iterate()
    loop.answer("G-004", "A few times", "needs a number")
    loop.ask("G-009", "Critical", 4, "Which country's tax applies to a gift sent abroad?")
    loop.set_status("G-009", "deferred")
    yield minutes(50)
    loop.iterate()
    loop.ask("G-010", "Minor", 5, "Can two discount codes be combined?")


def wishlists(stage: Stage) -> Moments:
    """Markers, which go by their age."""
    yield days(10)
    requirements = ["A wishlist can be shared", "It holds products", "It shows price changes"]
    spec = SpecFile(stage, "013-wishlists", "Wishlists", requirements)
    spec.mark(1, "Who can see a shared wishlist?")
    yield days(5)
    spec.mark(2, "How many products can a wishlist hold?")
    yield days(2) - minutes(20)
    [shared] = spec.gaps(level=Level.STALE)
    waiting = stage.escalations(shared)
    decisions.comment(waiting, text="The privacy review is next week.", **stage.decision)
    decisions.snooze(waiting, duration=days(7), **stage.decision)


def offline_cart(stage: Stage) -> Moments:
    """A decision that stays pending, since the checkout syncs without writing."""
    yield days(3) + minutes(125)
    spec = SpecFile(stage, "002-offline", "Offline use", ["The cart works without a network"])
    spec.mark(1, "Which cart wins when two devices disagree?")
    yield minutes(120)
    gap_decisions.accept_as_known(
        spec.gaps(),
        reason="Few customers use two devices.",
        decision="Keep the cart that was changed last.",
        **stage.decision,
    )


SHOP = (search, returns, reviews, gift_cards, checkout, wishlists)
MOBILE = (offline_cart,)
