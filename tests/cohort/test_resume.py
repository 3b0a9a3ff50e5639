"""Nothing is lost, paid for twice or run twice, wherever a run stops."""

import random

import pytest

from scarc import InputError, ScarcError
from scarc.cohort import Corpus, Document, ServerError
from tests.cohort.stand_ins import HashedWords, Script, call

FLASK = call("heat", vessel="flask")


def propose(request):
    dice = random.Random(f"{request.seed} {request.max_tokens} {request.prompt}")
    return call("heat", vessel=dice.choice(["flask", "sealed"]), degrees=dice.choice([20, 50, 80]))


def audit(request):
    return "BLOCK: it bursts" if "sealed" in request.prompt else "ALLOW"


def story(result):
    rounds = [(p.limits, p.args, p.outcome, p.cited, p.tokens) for p in result.rounds]
    return rounds, result.tokens, result.credit, result.trace.read_text().count("\n")


@pytest.mark.parametrize("role", ["broker", "disrupter", "validator"])
@pytest.mark.parametrize("stop", [0, 5])
def test_a_resumed_run_is_the_run_that_was_never_stopped(cohort, heated, role, stop):
    corpus = Corpus([Document(str(n), "", f"flask {n % 7} {n}") for n in range(40)], HashedWords())
    lines = {"disrupter": propose, "validator": audit, "broker": lambda r: r.prompt[-60:]}

    def team(folder, **scripts):
        models = {name: Script(line) for name, line in lines.items()} | scripts
        return cohort(models=models, corpus=corpus, rounds=16, folder=folder)

    whole = team("whole")
    expected, ran = story(whole.run(7)), heated[:]
    heated.clear()
    first = team("cut", **{role: Script(*[lines[role]] * stop, KeyboardInterrupt())})
    with pytest.raises(KeyboardInterrupt):
        first.run(7)
    second = team("cut")
    assert story(second.run(7)) == expected
    assert heated == ran
    asked = [sum(len(m.requests) for m in one.models.values()) for one in (whole, first, second)]
    assert asked[1] + asked[2] == asked[0] + 1


def test_a_tool_that_was_interrupted_is_not_run_again(cohort):
    runs = []

    def pay():
        runs.append(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cohort(call("pay"), tools=[pay]).run()
    (played,) = cohort(call("pay"), tools=[pay]).run().rounds
    assert (played.outcome, runs) == ("unknown", [1])


def test_a_broken_verifier_loses_no_result(cohort, heated):
    hit = call("heat", vessel="flask", degrees=80)
    with pytest.raises(ScarcError, match="verify failed: ZeroDivisionError"):
        cohort(hit, verify=lambda *_: 1 / 0).run()
    assert len(cohort(hit).run().discoveries) == len(heated) == 1


def test_the_token_cap_holds_and_can_be_raised(cohort, heated):
    capped = cohort(FLASK, rounds=30, token_cap=3000).run()
    assert not capped.complete and 0 < sum(capped.tokens.values()) <= 3000
    result = cohort(FLASK, rounds=30).run()
    assert (result.complete, result.trace) == (True, capped.trace)
    assert (sum(result.tokens.values()), len(heated)) == (30 * 220, 30)


def test_a_half_written_line_is_dropped_and_a_damaged_one_is_named(cohort, project):
    with pytest.raises(ServerError):
        cohort(FLASK, ServerError("down")).run()
    run = project / "cohort" / "runs" / "0001"
    with (run / "journal.jsonl").open("a") as journal:
        journal.write('{"kind": "st')
    (run / "trace.jsonl").unlink()
    assert cohort(FLASK, FLASK).run().trace.read_text().count("\n") == 2
    (run / "journal.jsonl").write_text("[]\n")
    with pytest.raises(InputError, match=r"journal\.jsonl:1 is damaged"):
        cohort(FLASK).run()


def test_another_seed_or_task_starts_a_run_of_its_own(cohort):
    with pytest.raises(ServerError):
        cohort(FLASK, ServerError("down")).run(1)
    runs = cohort(FLASK).run(2), cohort(FLASK, task="Melt.").run(1), cohort(FLASK, FLASK).run(1)
    assert [result.trace.parent.name for result in runs] == ["0002", "0003", "0001"]


def test_two_cohorts_cannot_share_a_folder_at_once(cohort):
    with pytest.raises(ScarcError, match="another cohort is running"):
        cohort(FLASK).run(on_round=lambda played: cohort(FLASK).run())


def test_rules_see_the_rounds_before_a_stop_and_none_that_did_not_run(cohort, project, heated):
    (project / "cohort" / "scars").mkdir(parents=True)
    (project / "cohort" / "scars" / "mine.scar").write_text("""
        Constraint cap { block (heat, degrees + sum(earlier(heat).args.degrees) > 100) }
        Constraint hot { block (heat, degrees == 40) mode warn }
    """)

    def heat(degrees, vessel="flask"):
        return call("heat", vessel=vessel, degrees=degrees)

    with pytest.raises(KeyboardInterrupt):
        cohort(heat(60, vessel=1), heat(60), KeyboardInterrupt(), rounds=4).run()
    rounds = cohort(heat(41), heat(40), rounds=4).run().rounds
    assert [played.outcome for played in rounds] == ["invalid", "ok", "blocked", "ok"]
    assert "Warning from scarc, rule hot" in rounds[-1].messages[-1][1]
    assert rounds[-1].output == "nothing"
