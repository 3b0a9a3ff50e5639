from starlette.requests import Request

from scarc import Gate
from scarc.integrations.mcp.http_runs import HttpRuns


def request(*headers):
    return Request({"type": "http", "headers": list(headers), "client": ("127.0.0.1", 1)})


def test_a_shared_run_is_reported_once_where_a_rule_reads_it(caplog):
    HttpRuns(Gate.from_source("Constraint a { block (t) }")).name_of({}, request())
    runs = HttpRuns(Gate.from_source("Constraint a { block (t, earlier(t) exists) }"))
    named = runs.name_of({}, request((b"cookie", b"scarc_run=1")))
    assert not caplog.records
    assert runs.name_of({}, request()) == runs.name_of({}, request()) != named
    assert ["share a run" in line for line in caplog.messages] == [True]
