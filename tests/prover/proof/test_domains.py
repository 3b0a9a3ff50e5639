"""Proofs rest on facts about what the views give. These fail if a view stops bearing one out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.report import corpus
from scarc.prover.proof.domains import domain_of
from scarc.rules.call import Request
from scarc.rules.evaluator import example_reading
from scarc.rules.model import Move, Subject
from scarc.rules.patterns import searcher
from scarc.rules.values import Undecided, text_of
from scarc.rules.views import PARSING_VIEWS, VIEWS, text_reader
from tests.random_rules import PATHS, QUERIES, SCRIPTS, URLS

SUBJECTS = [Subject(("x", view, field)) for view in VIEWS for field in VIEWS[view].fields]
SUBJECTS += [Subject(("x", Move.PATH)), Subject(("x", Move.LEN))]
WORDS = [*PATHS, *QUERIES, *URLS, *(one for one in SCRIPTS if isinstance(one, str))]
WORDS += ["--", "-", "-rf", "'", '"', "|", ";", "\\", "/", "..", "ß", "İ", "drop", "`a`", "$(", ")"]


def check_facts(text):
    reading = example_reading(Request("t", {"x": text}))
    for subject in SUBJECTS:
        domain = domain_of(subject)
        for value in reading.scalars(reading.arguments, subject.steps):
            if value is not None and not isinstance(value, Undecided):
                assert searcher(domain.shape)(text_of(value)), (subject, text)
                kind = str if isinstance(value, str) else type(value)
                assert kind is {"count": int, "truth": bool}.get(domain.kind, str)
    for view in PARSING_VIEWS:
        found, fields = text_reader(view)(text), VIEWS[view].fields
        for record in found if isinstance(found, list) else [found]:
            if isinstance(record, dict):
                assert record.keys() == fields.keys()
                undecided = {name for name in record if isinstance(record[name], Undecided)}
                assert undecided in (set(), {n for n in fields if fields[n].may_be_unreadable})
                for name in fields.keys() - undecided:
                    check_field(fields[name], record[name], record, text)


def check_field(field, value, record, text):
    assert isinstance(value, list) == field.is_list, text
    values = value if field.is_list else [] if value is None else [value]
    if field.case:
        assert list(map(field.case, values)) == values, text
    if field.only_where and values:
        assert record[field.only_where[0]] in field.only_where[1], text
    if field.undashed_of:
        whole = record[field.undashed_of]
        plain = {word for word in whole if not word.startswith("-")}
        assert plain <= set(values) <= set(whole), text
        if plain.intersection(whole[:1]):
            assert values[0] == whole[0], text
    for one in values if field.implies else ():
        assert set(field.implies(one)) <= set(values), text


@given(st.lists(st.sampled_from(WORDS), max_size=5), st.sampled_from(["", " "]))
def test_the_facts_hold_for_odd_texts(words, glue):
    check_facts(glue.join(words))


@pytest.mark.full
@pytest.mark.parametrize("name", ["shell", "sql", "paths"])
def test_the_facts_hold_for_real_texts(name, shared_data):
    for text in corpus(name)[::4]:
        check_facts(text)
