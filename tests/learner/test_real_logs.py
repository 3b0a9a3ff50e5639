import pytest

from scarc.traces.read import read_traces
from tests.learner.calls import Result

pytestmark = pytest.mark.full


def replayed(shared_data, name):
    folder = shared_data / "traces" / name
    result = Result(list(read_traces(folder / "learn")))
    calls = list(read_traces(folder / "replay"))
    blocked = [call for call in calls if result.blocks(call.args, call.tool)]
    return calls, [c for c in blocked if c.failed], [c for c in blocked if c.status == "ok"]


@pytest.mark.parametrize(("name", "prevented", "spared"), [("browser", 25, 0), ("bash", 60, 5)])
def test_rules_prevent_failures_in_other_runs(shared_data, name, prevented, spared):
    _, failures, successes = replayed(shared_data, name)
    assert len(failures) >= prevented
    assert len(successes) <= spared


def test_the_airline_teaches_its_policy_and_not_its_balances(shared_data):
    calls, failures, successes = replayed(shared_data, "airline")
    assert failures == [call for call in calls if "certificate cannot" in call.error] != []
    assert successes == []
