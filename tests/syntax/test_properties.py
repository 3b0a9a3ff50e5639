from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz import rules as fuzz
from benchmarks.rule_text import library_text
from scarc.checker.library import library_from_text
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse
from scarc.syntax.printer import Example, print_rule
from tests.random_rules import random_rule
from tests.syntax.texts import any_texts, damaged, randoms, valid_texts


def comments(text):
    return [comment.text for chunk in parse(text).chunks for comment in chunk.comments()]


def meaning(text):
    library = library_from_text(text, run_examples=False)
    assert not library.errors
    return [(one.rule, one.examples) for one in library.declared], library.tools


@settings(max_examples=300)
@given(randoms, st.text(), st.text(), st.text(min_size=1))
def test_print_then_parse_gives_the_same_rule(rng, reason, comment, tool):
    rule = random_rule(rng, "r")._replace(reason=reason)
    examples = (Example(True, tool, {reason: [comment]}, {"role": reason}),)
    assert meaning(print_rule(rule, examples, comment))[0] == [(rule, examples)]


@settings(max_examples=200)
@given(valid_texts())
def test_fmt_is_idempotent_and_keeps_meaning_and_comments(text):
    formatted = format_document(parse(text))
    assert format_document(parse(formatted)) == formatted
    assert meaning(formatted) == meaning(text)
    assert comments(formatted) == comments(text)


@settings(max_examples=400)
@given(any_texts)
def test_the_parser_checker_and_formatter_never_raise(text):
    for found in library_from_text(text).diagnostics:
        assert 0 <= found.start <= found.end <= len(text)
        assert "help: " in found.render()
    document = parse(text)
    assert "".join(chunk.text for chunk in document.chunks) == text
    format_document(document)


@given(st.data())
def test_parsing_after_edits_is_parsing_afresh(data):
    document = parse(library_text(6))
    for _ in range(3):
        text = data.draw(damaged(document.text))
        document, afresh = parse(text, document), parse(text)
        assert document.offsets == afresh.offsets
        assert [one.text for one in document.chunks] == [one.text for one in afresh.chunks]


def test_a_tool_pattern_that_only_a_list_can_hold_is_printed_in_one():
    source = """let @a = ["put", "Search *"] let @b = ["a* | b"]
    Constraint c { block (@a, x == 1, len(earlier(@b)) > len(failed(@a))) }"""
    ((rule, _),) = meaning(source)[0]
    assert meaning(print_rule(rule))[0] == [(rule, ())]


def test_the_fuzz_target_passes_its_seeds():
    seeds = fuzz.seeds()
    assert len(seeds) > 50
    for seed in seeds:
        fuzz.target(seed)
