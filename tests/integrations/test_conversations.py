"""Rules that see the run, in each framework, with no code from the user."""

from datetime import UTC, datetime
from enum import Enum
from uuid import uuid4

import pytest
from pydantic import BaseModel

from scarc import Gate
from tests.integrations.drivers import talkers

RULES = """
let @order = seen(*get_order)[.order_id == arg(order_id)][-1]
Constraint only_pending { block (*cancel, @order.status != "pending") }
Constraint cap { block (*refund, amount + sum(earlier(*refund).args.amount) > 500) }
Constraint no_third_try { block (*book, len(failed(*book)[.same == true]) >= 2) }
Constraint slow { block (*get_order, order_id == "W3") mode warn reason "It is archived." }
"""


class Status(Enum):
    PENDING = "pending"
    SENT = "sent"


class Order(BaseModel):
    order_id: str
    status: Status
    placed: datetime = datetime(2024, 5, 15, tzinfo=UTC)


def new_gate():
    return Gate.from_source(RULES)


def call(tool, id=None, **args):
    return id or f"toolu_{uuid4().hex}", tool, args


class Shop:
    """One conversation with a shop. `done` lists the cancellations, refunds and bookings that ran."""

    def __init__(self, talk, saved=None):
        self._talk, self.saved, self.done, self.read = talk, saved, [], ""

        def get_order(order_id: str) -> Order:
            """Looks."""
            return Order(order_id=order_id, status="sent" if order_id == "W2" else "pending")

        def cancel(order_id: str) -> str:
            """Cancels."""
            self.done.append(order_id)
            return "cancelled"

        def refund(amount: int = 300) -> dict:
            """Refunds."""
            self.done.append(amount)
            return {"refunded": amount}

        def book(seat: str) -> str:
            """Books."""
            self.done.append(seat)
            return "Error: the seat is taken"

        self.functions = [get_order, cancel, refund, book]

    def say(self, gate, *turns):
        """One invocation. A turn is a call, or a list of parallel ones."""
        turns = [turn if isinstance(turn, list) else [turn] for turn in turns]
        self.saved, self.read = self._talk(gate, self.functions, turns, self.saved)


@pytest.fixture(params=talkers(), ids=lambda talk: talk.__name__)
def talk(request):
    return request.param


@pytest.fixture
def shop(talk):
    return Shop(talk)


@pytest.fixture(params=["same gate", "new gate"])
def gates(request):
    gate = new_gate()
    return new_gate if request.param == "new gate" else lambda: gate


def test_a_model_is_a_result_now_and_in_a_later_invocation(shop, gates):
    lookups = [call("get_order", order_id=one) for one in ("W1", "W2", "W4")]
    shop.say(gates(), call("cancel", order_id="W1"), lookups, call("cancel", order_id="W4"))
    shop.say(gates(), call("cancel", order_id="W2"), call("cancel", order_id="W1"))
    assert shop.done == ["W4", "W1"]


def test_each_call_counts_once_and_a_blocked_one_not_at_all(shop, gates):
    shop.say(gates(), call("refund", amount=200), call("refund", amount=400))
    shop.say(gates(), call("refund", amount=301), call("refund", amount=250))
    shop.say(gates(), call("refund", amount=51), call("refund", amount=50))
    assert shop.done == [200, 250, 50]


def test_two_replicas_take_turns(shop):
    replicas = new_gate(), new_gate()
    for number, amount in enumerate([100, 150, 251, 200, 51, 50]):
        shop.say(replicas[number % 2], call("refund", amount=amount))
    assert shop.done == [100, 150, 200, 50]


def test_a_model_that_uses_one_id_for_every_call(shop, talk, gates):
    if talk.__name__.startswith(("openai", "claude")):
        pytest.skip("this host refuses or drops a call whose id was used")
    for amount in [200, 200, 101, 100]:
        shop.say(gates(), call("refund", "call_0", amount=amount))
    assert shop.done == [200, 200, 100]


def test_an_earlier_calls_default_counts(shop, talk):
    if talk.__name__ == "claude_talk":
        pytest.skip("its hooks are told no schema")
    shop.say(new_gate(), call("refund"))
    shop.say(new_gate(), call("refund", amount=201), call("refund", amount=200))
    assert shop.done == [300, 200]


def test_failures_are_kept(shop, gates):
    shop.say(gates(), call("book", seat="1A"), call("book", seat="1A"))
    shop.say(gates(), call("book", seat="1A"), call("book", seat="1B"))
    assert shop.done == ["1A", "1A", "1B"]


def test_two_conversations_never_share_a_run(talk):
    gate, first, second = new_gate(), Shop(talk), Shop(talk)
    first.say(
        gate, call("get_order", "call_0", order_id="W1"), call("refund", "call_1", amount=400)
    )
    second.say(gate, call("cancel", "call_0", order_id="W1"), call("refund", "call_1", amount=450))
    first.say(gate, call("refund", "call_2", amount=100))
    assert (first.done, second.done) == ([400, 100], [450])


def test_parallel_calls_cannot_all_pass_a_cap(shop):
    shop.say(new_gate(), [call("refund", amount=200) for _ in range(5)])
    assert shop.done == [200, 200]


def test_a_warning_reaches_the_model_and_spoils_no_history(shop, gates):
    shop.say(gates(), call("get_order", order_id="W3"))
    assert shop.read.count("Warning from scarc, rule slow: It is archived.") == 1
    shop.say(gates(), call("cancel", order_id="W3"))
    assert shop.done == ["W3"]
