"""What holds in each framework, with sync and with async tools."""

import contextlib
import functools
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from tests.integrations.drivers import hosts, recording_gate, statuses

RULES = """
Constraint no_prod { block (deploy, env == "prod") reason "It is live." instead "Use staging." }
Constraint watch_eu { block (deploy, env == "eu") mode shadow }
Constraint ask_us { block (deploy, env == "us") mode ask }
Constraint no_interns { when ($role == "intern") block (restart) }
Constraint no_wipe { block (sync, steps.wipe == true) }
Constraint no_root { block (sync, steps.from == "/") }
"""


class Step(BaseModel):
    model_config = ConfigDict(populate_by_name=True)
    source: str = Field("/data", alias="from")
    wipe: bool = Field(default_factory=lambda: True)


class Host:
    def __init__(self, drive, sync):
        self.gate, self.records = recording_gate(RULES)
        self.ran = []
        self._drive, self._sync = drive, sync

    def call(self, function, args, **options):
        @functools.wraps(function)
        def run(*positional, **named):
            self.ran.append(function.__name__)
            return function(*positional, **named)

        @functools.wraps(function)
        async def run_async(*positional, **named):
            return run(*positional, **named)

        return self._drive(self.gate, run if self._sync else run_async, args, self._sync, **options)


@pytest.fixture(params=hosts(), ids=lambda drive: drive.__name__)
def drive(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["sync", "async"])
def host(drive, request):
    if not request.param and getattr(drive, "is_slow", False):
        pytest.skip("its tools are always async")
    return Host(drive, request.param)


def needs(drive, *abilities):
    """A host that does not fill in or convert arguments hands its tools what the model sent."""
    if lacked := set(abilities) & set(getattr(drive, "lacks", ())):
        pytest.skip(f"this host has no {lacked.pop()}")


def deploy(env: Annotated[str, AfterValidator(str.lower)] = "prod", replicas: int = 2) -> str:
    """Deploys."""
    if env == "broken":
        raise PermissionError("no such cluster")
    return "Error: the cluster is full" if env == "full" else f"deployed to {env}"


def restart() -> str:
    """Restarts."""
    return "restarted"


def sync(steps: list[Step]) -> str:
    """Copies."""
    return "copied"


def test_an_allowed_call_runs_and_is_recorded_once_as_it_ran(host):
    assert host.call(deploy, {"env": "staging", "replicas": 2}) == "deployed to staging"
    [record] = host.records
    assert (record["tool"], record["status"]) == ("deploy", "ok")
    assert record["args"] == {"env": "staging", "replicas": 2}


def test_defaults_are_recorded(drive):
    needs(drive, "defaults")
    host = Host(drive, True)
    host.call(deploy, {"env": "staging"})
    assert host.records[0]["args"] == {"env": "staging", "replicas": 2}


@pytest.mark.parametrize(
    ("args", "ability"), [({"env": "prod"}, ""), ({}, "defaults"), ({"env": "PROD"}, "validators")]
)
def test_a_blocked_call_never_runs_and_the_model_is_told_why(drive, host, args, ability):
    needs(drive, ability)
    told = host.call(deploy, args)
    assert host.ran == []
    assert [(record["status"], record["rules"]) for record in host.records] == [
        ("blocked", ["no_prod"])
    ]
    assert told.endswith(host.gate.check("deploy", {"env": "prod"}).message)


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        ({}, "no_wipe"),
        ({"wipe": False, "from": "/"}, "no_root"),
        ({"wipe": False, "source": "/"}, "no_root"),
        ({"wipe": "no"}, "copied"),
    ],
)
def test_nested_defaults_and_aliases_are_resolved(drive, step, rule):
    needs(drive, "defaults")
    assert rule in Host(drive, True).call(sync, {"steps": [{"wipe": False}, step]})


def test_a_failure_is_recorded_as_one(host):
    with contextlib.suppress(PermissionError):  # some frameworks end the run
        host.call(deploy, {"env": "broken"})
    [record] = host.records
    assert record["status"] == "failure"
    assert "no such cluster" in record["error"] or "Error executing tool" in record["error"]


def test_an_error_that_the_tool_returns_is_a_failure(host):
    host.call(deploy, {"env": "full"})
    assert [(r["status"], r["error"]) for r in host.records] == [
        ("failure", "Error: the cluster is full")
    ]


def test_a_shadow_rule_is_recorded_and_stops_nothing(host):
    assert host.call(deploy, {"env": "eu"}) == "deployed to eu"
    assert [(record["status"], record["rules"]) for record in host.records] == [
        ("ok", ["watch_eu"])
    ]


def test_a_rule_that_asks_does_not_run_the_call_by_itself(drive, host):
    needs(drive, "way to go without asking")
    with contextlib.suppress(IndexError):  # a paused run has no answer yet
        assert "ask_us" in host.call(deploy, {"env": "us"})
    assert host.ran == []
    assert statuses(host.records) == ["blocked"]


@pytest.mark.parametrize(
    ("context", "told"),
    [
        ({"role": "admin"}, "restarted"),
        ({"role": "intern"}, "no_interns"),
        (None, "no_interns"),
        (lambda: {"role": "admin"}, "restarted"),
        (lambda request: {"role": "admin" if request else "intern"}, "restarted"),
        (lambda: {}["role"], "could not supply"),
        (lambda: None, "could not supply"),
    ],
)
def test_context(drive, context, told):
    host = Host(drive, True)
    assert told in host.call(restart, {}, context=context)
    assert bool(host.ran) == (told == "restarted")


def test_a_context_of_the_wrong_kind_is_refused_at_once(drive):
    async def later():
        return {}

    with pytest.raises(TypeError, match="context must be"):
        Host(drive, True).call(restart, {}, context=later)
