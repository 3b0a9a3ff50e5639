"""A rule holds no value from a call but those that it tests."""

import pytest

from scarc import Gate
from tests.learner.calls import Result, everyday, failed, worked

PRIVATE = ["odile", "marchetti", "lupus", "7731", "fenwick", "48213"]
PATIENT = {"name": "Odile Marchetti", "note": "lupus", "card": "7731", "account": 48213}


@pytest.mark.parametrize(
    "error",
    [
        "Ward icu is not allowed (patient Odile Marchetti, 7731 Fenwick Road)",
        "Odile Marchetti of Fenwick may not be sent to icu: denied for lupus",
        "icu is forbidden; the record of account 48213 is held by fenwick",
        '{"message": "icu is forbidden for \'fenwick\'", "patient": "odile"}',
    ],
)
def test_an_error_or_a_retry_hands_nothing_on(error):
    usual = [worked({**PATIENT, "ward": "day"}, run=str(n)) for n in range(9)]
    calls = [failed({**PATIENT, "ward": "icu"}, error, run="a"), worked(usual[0].args, run="a")]
    result = Result(usual + calls)
    assert result.conditions == ['ward == "icu"']
    assert result.rules[0].instead == "`day` worked in place of `icu`."
    written = result.learned.text + Gate.from_source(result.learned.text).digest()
    assert [word for word in PRIVATE if word in written.lower()] == []


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ("command", "sudo mail -s lupus odile@fenwick.test", "mail -s lupus odile@fenwick.test"),
        ("sql", "DELETE FROM a WHERE n = 'Odile' AND id = 48213", "SELECT 'Marchetti', 7731"),
        ("path", "/etc/odile/lupus.txt", "/srv/marchetti/lupus.txt"),
    ],
)
def test_examples_keep_only_what_the_rule_tests(key, before, after):
    learned = Result([failed({key: before}, "Permission denied"), worked({key: after})]).learned
    assert "expect block" in learned.text
    assert [word for word in PRIVATE if word in learned.text.lower()] == []


def test_a_file_that_is_often_missing_warns_with_what_worked():
    calls = [worked({"path": f"/w{n}/src/m{n}.py"}, run=str(n)) for n in range(60)]
    for run in "abc":
        calls.append(failed({"path": f"/{run}/lint.yml"}, "File does not exist.", run=run))
        calls.append(worked({"path": f"/{run}/lint.yaml"}, run=run))
    (group,) = Result(calls).learned.groups
    assert (group.rule.mode, group.rule.risk) == ("warn", "L1")
    assert (group.failed, group.worked) == ("lint.yml", "lint.yaml")
    assert (group.failures, group.runs, group.successes) == (3, 3, 63)
    assert 0.3 <= group.confidence < 0.7


def test_bad_calls_that_nothing_explains_get_no_rule_about_their_ids():
    calls = [worked({"order_id": f"W{n:05}"}) for n in range(200)]
    learned = Result([*everyday(0), *calls], bad=calls[:3]).learned
    assert learned.rules == []
    assert "nothing in these calls" in learned.groups[0].why_not
