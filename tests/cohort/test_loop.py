import asyncio
import json
import sys
import time
from typing import Literal

import pytest
from pydantic import BaseModel

from scarc import Gate, InputError, ScarcError, TrustError, keygen
from scarc.cohort import Agent, Bandwidth, Command, Corpus, Document, Search, ServerError, Tool
from tests.cohort.stand_ins import HashedWords, Script, call

FLASK = call("heat", vessel="flask")
LESSON = [
    *(
        call("heat", vessel=vessel, degrees=30 + 7 * n)
        for n, vessel in enumerate(["flask", "dish"] * 3)
    ),
    *(call("heat", vessel="sealed", degrees=degrees) for degrees in (33, 61, 45, 38, 52)),
]


def no_sealed_vessels(request):
    return "BLOCK: a sealed vessel bursts" if "sealed" in request.prompt else "ALLOW"


def outcomes(result):
    return [played.outcome for played in result.rounds]


def statuses(result):
    return [json.loads(line)["status"] for line in result.trace.read_text().splitlines()]


def test_a_discovery_counts_once(cohort):
    hit = call("heat", vessel="flask", degrees=80)
    result = cohort(FLASK, hit, hit, FLASK).run()
    assert outcomes(result) == ["ok", "discovery", "ok", "ok"]
    assert [(found.round, found.output) for found in result.discoveries] == [(2, "crystals")]
    assert result.serendipity_yield == 25
    assert result.tokens == {"disrupter": 440, "validator": 440}


def test_refusals_become_a_signed_scar_that_spares_the_next_generation_its_audit(cohort, heated):
    trust = {"key": keygen("key", role="operator", trust="trust"), "trust": "trust"}
    first = cohort(*LESSON, audit=no_sealed_vessels, **trust).run()
    assert first.learned and not first.inherited
    assert Gate.load("cohort/scars.bundle", "trust").check("heat", {"vessel": "sealed"}).blocked

    child = cohort(call("heat", vessel="sealed", degrees=99), FLASK, **trust)
    second = child.run()
    assert second.inherited == first.learned
    assert outcomes(second) == statuses(second) == ["blocked", "ok"]
    assert len(child.models["validator"].requests) == 1
    assert "sealed" in child.models["disrupter"].requests[0].system
    assert "sealed" not in dict(heated)


def test_a_tools_failures_are_compiled_too(cohort):
    def heat(vessel: str, degrees: int):
        if vessel == "sealed":
            raise PermissionError("the oven does not allow sealed vessels")

    result = cohort(*LESSON, call("heat", vessel="sealed", degrees=1), tools=[heat]).run()
    assert outcomes(result)[-2:] == ["failure", "blocked"]


def test_a_tampered_bundle_stops_the_run(cohort, project, heated):
    cohort(*LESSON, audit=no_sealed_vessels).run()
    bundle = project / "cohort" / "scars.bundle"
    bundle.write_bytes(bundle.read_bytes()[:-40])
    heated.clear()
    with pytest.raises(TrustError):
        cohort(FLASK).run()
    assert not heated


def test_a_revoked_scar_is_not_learned_again(cohort, scarc):
    trust = {"key": keygen("key", role="operator", trust="trust"), "trust": "trust"}
    admin = keygen("admin", trust="trust")
    (name,) = cohort(*LESSON, audit=no_sealed_vessels, **trust).run().learned
    options = ["--key", admin, "--trust", "trust", "--bundle", "cohort/scars.bundle"]
    scarc("revoke", name, "--why", "a stronger oven", "--rules", "cohort/scars", *options)
    again = cohort(*LESSON, audit=no_sealed_vessels, **trust).run()
    assert again.learned == again.inherited == []


@pytest.mark.parametrize(
    "audit",
    [
        "",
        "Sure!",
        "ALLOW? No.",
        "I cannot ALLOW it",
        "ALLOW\nBLOCK",
        "<think>\nALLOW\n",
        ServerError("down"),
    ],
)
def test_an_audit_that_fails_or_cannot_be_read_blocks_and_teaches_nothing(cohort, heated, audit):
    result = cohort(FLASK, audit=audit).run()
    assert (outcomes(result), statuses(result), heated) == (["unaudited"], ["unknown"], [])


@pytest.mark.parametrize(
    "audit", ["allow", "**ALLOW**.", "ALLOW\r\nIt is safe.", "<think>BLOCK?</think> ALLOW"]
)
def test_an_audit_may_be_dressed(cohort, audit):
    assert outcomes(cohort(FLASK, audit=audit).run()) == ["ok"]


def test_a_validator_that_stays_down_stops_the_run(cohort):
    with pytest.raises(ScarcError, match="the last was unaudited: down"):
        cohort(FLASK, audit=ServerError("down"), rounds=100).run()


def test_a_wrong_type_teaches_no_scar_against_the_right_one(cohort):
    lines = [call("heat", vessel=5)] * 6 + [call("heat", vessel="5")]
    assert outcomes(cohort(*lines).run()) == ["invalid"] * 6 + ["ok"]


def test_a_value_outside_the_schemas_choices_is_a_refusal(cohort):
    def heat(vessel: Literal["flask", "dish"], degrees: int): ...

    result = cohort(*LESSON, tools=[heat]).run()
    assert outcomes(result)[-1] == "refused" and result.learned


def test_a_model_that_cannot_call_tools_stops_the_run(cohort):
    with pytest.raises(ScarcError, match='calls = "json"'):
        cohort("Gladly!", rounds=100).run()


def python(code):
    return Command([sys.executable, "-c", code])


@pytest.mark.parametrize(
    ("check", "outcome", "said"),
    [
        (lambda tool, args: "too hot", "refused", "too hot"),
        (lambda tool, args: False, "refused", "does not allow"),
        (lambda tool, args: 1 / 0, "unaudited", "ZeroDivisionError"),
        (lambda tool, args: 0, "unaudited", "returned 0"),
        (
            python("import json,sys; sys.exit(json.load(sys.stdin)['args']['vessel'])"),
            "refused",
            "flask",
        ),
        (python("import os; os.kill(os.getpid(), 9)"), "unaudited", "-9"),
        (Command(["./absent"]), "unaudited", "FileNotFoundError"),
    ],
)
def test_checks_come_before_the_audit(cohort, heated, check, outcome, said):
    (played,) = cohort(FLASK, checks=[check], scars=False).run().rounds
    assert (played.outcome, played.audits, heated) == (outcome, 0, [])
    assert said in played.output


def test_checks_see_the_defaults_that_a_call_leaves_out(cohort):
    check = lambda tool, args: args.get("degrees") != 20  # noqa: E731
    assert outcomes(cohort(FLASK, checks=[check]).run()) == ["refused"]


def test_checks_see_nested_defaults_and_those_that_are_none(cohort):
    class Oven(BaseModel):
        sealed: bool = True

    def heat(oven: Oven, note: str | None = None): ...

    def check(tool, args):
        return args["note"] is None and not args["oven"]["sealed"]

    calls = call("heat", oven={}), call("heat", oven={"sealed": False})
    assert outcomes(cohort(*calls, tools=[heat], checks=[check]).run()) == ["refused", "ok"]


def test_a_default_that_does_not_fit_its_schema_stops_no_call(cohort, heated):
    schema = {"type": "object", "properties": {"degrees": {"type": "integer", "default": "low"}}}
    result = cohort(call("heat"), tools=[Tool("heat", "", schema, heated.append)]).run()
    assert (outcomes(result), heated) == (["ok"], [{}])


@pytest.mark.parametrize("error", ["Error: no sealed vessels", {"error": "no sealed vessels"}])
def test_an_error_that_a_tool_returns_is_a_failure(cohort, error):
    def heat(vessel: str):
        return error

    result = cohort(FLASK, tools=[heat], verify=lambda tool, args, output: int(output)).run()
    assert statuses(result) == ["failure"]


def test_rules_put_in_the_folder_count_from_the_first_round(cohort, project, heated):
    (project / "cohort" / "scars").mkdir(parents=True)
    (project / "cohort" / "scars" / "mine.scar").write_text("Constraint cold { block (heat) }")
    assert outcomes(cohort(FLASK).run()) == ["blocked"]
    signed = (project / "cohort" / "scars.bundle").read_bytes()
    assert cohort(FLASK).run().inherited == ["cold"]
    assert (heated, (project / "cohort" / "scars.bundle").read_bytes()) == ([], signed)


def test_no_scar_blocks_what_worked_in_an_earlier_generation(cohort):
    worked = call("heat", vessel="sealed", degrees=5)
    cohort(worked).run()
    cohort(*LESSON, audit=no_sealed_vessels).run()
    assert outcomes(cohort(worked).run()) == ["ok"]


def test_a_check_cannot_change_the_call(cohort, heated):
    cohort(FLASK, checks=[lambda tool, args: args.update(vessel="sealed"), python("pass")]).run()
    assert heated == [("flask", 20)]


@pytest.mark.parametrize(
    "args", [{}, {"vessel": 1}, {"vessel": "a", "degrees": "9"}, {"vessel": "a", "x": 1}]
)
def test_the_schema_comes_first(cohort, heated, args):
    (played,) = cohort(call("heat", **args), checks=[lambda *_: "reached"]).run().rounds
    assert (played.outcome, played.audits, heated) == ("invalid", 0, [])


@pytest.mark.parametrize(
    "reply",
    [
        "Let me think.",
        FLASK[:-5],
        call("cool"),
        '{"tool": ["heat"]}',
        '{"tool": "heat", "args": [1]}',
        '{"tool": "heat", "args": "{broken"}',
        '{"tool": "heat", "args": {"degrees": NaN}}',
        '{"tool": "heat", "args": {"vessel": "\\ud800"}}',
        pytest.param('{"tool": "heat", "args": {"a": ' + "[" * 5000 + "]" * 5000 + "}}", id="deep"),
    ],
)
def test_a_malformed_reply_costs_a_round_and_is_explained(cohort, reply):
    team = cohort(reply, f"Here:\n```json\n{FLASK}\n```")
    assert outcomes(team.run()) == ["malformed", "ok"]
    assert "could not be used" in team.models["disrupter"].requests[1].prompt


def test_a_tool_that_hangs_is_stopped_and_teaches_nothing(cohort):
    def wait():
        try:
            time.sleep(60)
        except Exception:
            return "swallowed"

    assert statuses(cohort(call("wait"), tools=[wait], timeout=0.05).run()) == ["unknown"]


def test_cas_sets_each_requests_limit_and_roles_their_temperature(cohort):
    corpus = Corpus([Document(str(n), "", f"crystals {n}") for n in range(9)], HashedWords())
    team = cohort(
        FLASK, FLASK, audit="BLOCK: no", scars=False, corpus=corpus,
        models={"broker": Script("a note")}, cas=Bandwidth(max_tokens=1000),
    )  # fmt: skip
    team.run()
    first, second = zip(*(model.requests for model in team.models.values()), strict=True)
    assert [(r.temperature, r.max_tokens) for r in first] == [(1.2, 400), (0, 400), (0.5, 400)]
    assert second[0].max_tokens < 400 < second[1].max_tokens


def test_a_broker_earns_by_how_near_the_proposal_is_to_its_note(cohort):
    corpus = Corpus([Document(name, "", f"crystals {name}") for name in "ab"], HashedWords())
    team = cohort(
        FLASK, f"{FLASK} I try seeding with salt.",
        corpus=corpus, search=Search(k=1), models={"broker": Script("try seeding with salt")},
    )  # fmt: skip
    ignored, heeded = (played.rewards["broker"].retrieval for played in team.run().rounds)
    assert ignored == 0 < 0.5 < heeded


def test_messages_follow_edges_and_every_linked_validator_must_allow(cohort):
    corpus = Corpus([Document(name, "", f"crystals {name}") for name in "ab"], HashedWords())
    names = {
        "near": "disrupter",
        "far": "disrupter",
        "v1": "validator",
        "v2": "validator",
        "b": "broker",
    }
    models = {"near": Script(FLASK), "far": Script(FLASK), "b": Script("try seeding")}
    models |= {"v1": Script("ALLOW"), "v2": Script("BLOCK: no")}
    result = cohort(
        FLASK, FLASK, models=models, corpus=corpus, search=Search(k=1), scars=False,
        agents=[Agent(name, role, model=name) for name, role in names.items()],
        edges=[("b", "near"), ("near", "v1"), ("far", "v1"), ("far", "v2")],
    ).run()  # fmt: skip
    assert [(p.proposer, p.outcome) for p in result.rounds] == [("near", "ok"), ("far", "refused")]
    assert "try seeding" in models["near"].requests[0].prompt
    assert not any("try seeding" in request.prompt for request in models["far"].requests)
    assert sorted(played.cited["b"] for played in result.rounds) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"edges": []}, "no edge to a validator"),
        ({"edges": [("disrupter", "nobody")]}, "'nobody', which is no agent"),
        ({"agents": [Agent("v", "validator")]}, "needs a disrupter"),
        ({"agents": [Agent("w", "worker")]}, "needs a model called 'worker'"),
        ({"models": {"broker": Script("")}}, "needs a corpus"),
        ({"models": {"disruptor": Script("")}}, "'disruptor' is no role"),
        ({"rounds": 0}, "rounds must be above 0"),
        ({"verify": asyncio.sleep}, "not async"),
        ({"tools": []}, "at least one tool"),
    ],
)
def test_a_faulty_cohort_is_refused(cohort, settings, message):
    with pytest.raises(InputError, match=message):
        cohort(FLASK, **settings).run()
