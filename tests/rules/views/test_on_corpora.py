import pytest

from benchmarks.report import corpus

pytestmark = pytest.mark.full


def test_real_commands_are_readable_alone_and_in_scripts(shared_data):
    from tests.rules.views.checks import misread_scripts, unreadable_lines

    lines = corpus("shell")
    assert len(unreadable_lines(lines)) <= 0.0015 * len(lines)
    judged, differing = misread_scripts(lines, 2_000)
    assert judged > 1_900
    assert differing == []


def test_real_sql_agrees_with_postgresql(shared_data):
    from tests.rules.views.checks import TERMS, sql_disagreements

    for field, (judged, differing) in sql_disagreements(corpus("sql")).items():
        assert judged > 500, field
        # PostgreSQL's own tests have XML syntax and escapes in strings, which the view leaves.
        assert len(differing) <= (0.005 * judged if field in (*TERMS, "rows") else 0), field
