"""Proofs rest on facts about what the views give. These fail if a view stops bearing one out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.report import corpus
from scarc.prover.proof.domains import UNREADABLE_FIELDS, domain_of
from scarc.rules.evaluator import example_reading
from scarc.rules.model import Move, Subject
from scarc.rules.patterns import searcher
from scarc.rules.values import Undecided, text_of
from scarc.rules.views import FIELDS, text_reader
from tests.random_rules import PATHS, QUERIES, SCRIPTS, URLS

SUBJECTS = [Subject(("x", view, field)) for view in FIELDS for field in FIELDS[view]]
SUBJECTS += [Subject(("x", Move.PATH)), Subject(("x", Move.LEN))]
WORDS = [*PATHS, *QUERIES, *URLS, *(one for one in SCRIPTS if isinstance(one, str))]
WORDS += ["--", "-", "-rf", "'", '"', "|", ";", "\\", "/", "..", "ß", "İ", "drop", "`a`", "$(", ")"]


def check_facts(text):
    reading = example_reading("t", {"x": text})
    for subject in SUBJECTS:
        domain = domain_of(subject)
        for value in reading.scalars(reading.arguments, subject.steps):
            if value is not None and not isinstance(value, Undecided):
                assert searcher(domain.shape)(text_of(value)), (subject, text)
                assert type(value) is {"count": int, "truth": bool}.get(domain.kind, str)
    for command in text_reader(Move.SHELL)(text):
        undecided = {name for name, value in command.items() if isinstance(value, Undecided)}
        assert undecided in (set(), UNREADABLE_FIELDS)
        if not undecided:
            plain = {word for word in command["args"] if not word.startswith("-")}
            assert plain <= set(command["operands"]) <= set(command["args"]), text
            if plain.intersection(command["args"][:1]):
                assert command["operands"][0] == command["args"][0], text
            for flag in command["flags"]:
                if flag[1:].isalpha() and flag.isascii():
                    assert {f"-{letter}" for letter in flag[1:]} <= set(command["flags"]), text
    statements = text_reader(Move.SQL)(text)
    for statement in statements if isinstance(statements, list) else ():
        if isinstance(statement, dict) and statement["object"] is not None:
            assert statement["verb"] in ("CREATE", "ALTER", "DROP"), text


@given(st.lists(st.sampled_from(WORDS), max_size=5), st.sampled_from(["", " "]))
def test_the_facts_hold_for_odd_texts(words, glue):
    check_facts(glue.join(words))


@pytest.mark.full
@pytest.mark.parametrize("name", ["shell", "sql", "paths"])
def test_the_facts_hold_for_real_texts(name, shared_data):
    for text in corpus(name)[::4]:
        check_facts(text)
