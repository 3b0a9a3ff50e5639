import pytest

from benchmarks.learning_logs import matched
from scarc import learn
from scarc.traces.read import read_traces

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    ("name", "prevented"), [("browser", 25), ("bash", 25), ("airline", 1), ("coding", 0)]
)
def test_rules_prevent_failures_in_other_runs(shared_data, name, prevented):
    folder = shared_data / "traces" / name
    rules = [rule for rule in learn(read_traces(folder / "learn")).rules if rule.enforced]
    found = matched(rules, list(read_traces(folder / "replay")))
    assert found["failures"] >= prevented
    assert found["ok"] <= 1
