from pathlib import Path
from types import SimpleNamespace

import pytest

from scarc.checker.library import library_from_text
from scarc.library.diff import compare
from scarc.prover import budget, implication
from scarc.prover.proof import search
from tests.plain_model import blocks
from tests.prover.test_implication import rules

AIRLINE = (Path(__file__).parents[2] / "examples" / "airline.scar").read_text()


@pytest.fixture
def clock(monkeypatch):
    """The prover's time, which passes only when a test says so."""
    clock = SimpleNamespace(now=0.0, thread_time=lambda: clock.now)
    for module in (budget, implication, search):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def every_search_is_endless(monkeypatch, clock):
    def answer(question):
        clock.now = max(clock.now, question._search.deadline) + 1e-9
        return implication.UNKNOWN

    monkeypatch.setattr(implication._Question, "answer", answer)
    monkeypatch.setattr(implication._Question, "first_guesses", lambda one: answer(one).by)


def test_the_pieces_of_a_question_share_its_time(clock, every_search_is_endless):
    old, new = (
        rules("t, " + " or ".join(f"{key}{n} > 1" for n in range(9)))[0] for key in ("a", "b")
    )
    assert implication.implication(new, [old]).status == "unknown"
    assert clock.now == pytest.approx(budget.SECONDS)


def test_the_questions_of_a_comparison_share_its_time(clock, every_search_is_endless):
    old, new = (rules(*(f"t, {key}{n} > 1" for n in range(10))) for key in ("a", "b"))
    comparison = compare(old, new)
    assert (comparison.relation, len(comparison.unsettled)) == ("unknown", 20)
    assert clock.now == pytest.approx(10)


def test_hard_questions_leave_some_time_for_the_last(clock):
    shared = budget.Budget(50)
    for _ in range(49):
        clock.now += shared.next_question()
    assert shared.next_question() == pytest.approx(0.1)


def test_dropping_a_tool_from_a_policy_is_shown_for_each_rule(clock):
    old, new = (
        library_from_text(text, run_examples=False).rules
        for text in (AIRLINE, AIRLINE.replace('"book_reservation", ', "", 1))
    )
    comparison = compare(old, new)
    assert (comparison.relation, comparison.unsettled) == ("incomparable", [])
    for changes, others in ((comparison.newly_blocked, old), (comparison.newly_allowed, new)):
        assert len(changes) == 10
        for rule, call, _ in changes:
            assert blocks(rule, call)
            assert not any(blocks(other, call) for other in others if other.mode == "block")
