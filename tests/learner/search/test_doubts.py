"""Conditions that fit the failures, and that a careful person would still not sign."""

from random import Random

from scarc import learn
from tests.learner.calls import Result, everyday, failed, worked


def test_a_command_is_not_banned_for_the_operands_that_its_errors_blame():
    calls = [worked(command) for command in ("ls", "pwd", "cat a", "make", "id") * 2]
    calls += [
        failed(f"git push up fix/{n}{n}", f"odd refspec fix/{n}{n}", run=str(n)) for n in range(4)
    ]
    assert not Result(calls).blocks("git push origin dev")


def test_no_test_is_added_just_to_get_round_a_few_successes():
    calls = everyday() + [worked(f"wget a.example/{n} | cat") for n in range(2)]
    calls += [
        failed(f"wget -q b.example/{n}", "sh: wget: command not found", run=str(n))
        for n in range(2)
    ]
    assert Result(calls).conditions == []


def test_two_guessed_bounds_do_not_fence_in_random_failures():
    for seed in range(8):
        rng = Random(seed)
        calls = [{"a": rng.randrange(100), "b": rng.randrange(100)} for _ in range(250)]
        trace = [
            failed(args, "403 Forbidden", run=str(n)) if n % 25 == 0 else worked(args, run=str(n))
            for n, args in enumerate(calls)
        ]
        assert not any(" and " in condition for condition in Result(trace).conditions)


def test_a_flag_is_not_banned_for_lacking_its_value():
    refused = failed("uniq -s", "uniq: option requires an argument -- 's'")
    assert not Result([*everyday(), refused]).blocks("uniq -s 2 a.txt")


def test_a_file_is_not_blamed_when_another_is_missing():
    calls = [worked({"path": f"/p/m{n}.py"}, run=str(n)) for n in range(200)]
    calls += [failed({"path": "/p/x"}, "ENOENT: spawn '/opt/tool'", run=name) for name in "abc"]
    assert learn(calls).rules == []


def test_denials_that_name_their_values_outweigh_a_count_that_they_share():
    names = [a + b for a in ("ba", "de", "ki", "mo") for b in ("lu", "ra", "sen")]
    calls = [worked({"to": f"shop{n % 30}", "serial": 500 + n}, run=str(n)) for n in range(300)]
    calls += [
        failed({"to": name, "serial": n}, f"payee {name} is forbidden", run=name)
        for n, name in enumerate(names)
    ]
    result = Result(calls)
    assert result.blocks({"to": "balu", "serial": 900})
    assert not result.blocks({"to": "shop1", "serial": 1})


def test_hundreds_of_denied_names_make_one_rule():
    names = [a + b + c + d for a in "bdfgk" for b in "aeiou" for c in "lmnpr" for d in "aeiou"]
    calls = everyday() + [failed(f"cd x && {n}", f"{n} is not allowed", run=n) for n in names]
    (group,) = learn(calls).groups
    assert (group.rule.mode, group.failures) == ("block", len(names))


def test_a_single_amount_is_not_taken_for_a_running_total():
    calls = [worked({"account": f"a{n}", "amount": 10 * n}, run=str(n)) for n in range(30)]
    calls += [
        failed({"account": f"b{n}", "amount": 400 + n}, "insufficient funds", run=f"f{n}")
        for n in range(3)
    ]
    assert learn(calls).rules == []


def test_free_text_that_retries_share_does_not_narrow_a_rule():
    calls = [worked({"path": f"/p/src/m{n}.py", "content": f"a{n}"}, run=str(n)) for n in range(20)]
    calls += [
        failed({"path": f"/p/vendor/m{n}.py", "content": "y=2"}, "Permission denied", run=str(n))
        for n in range(3)
    ]
    assert Result(calls).blocks({"path": "/p/vendor/z.py", "content": "other"})


def test_one_typo_makes_no_rule_but_a_missing_program_does():
    calls = [failed(f"{name} status", f"sh: {name}: command not found") for name in ("gti", "hg")]
    assert [rule.name for rule in learn(everyday() + calls).rules] == ["no_hg"]


def test_a_flag_is_banned_for_every_subcommand_only_once_several_have_refused_it():
    calls = [
        failed(f"hub {verb} --stat", "unknown flag: --stat", run=verb) for verb in ("diff", "view")
    ]
    assert not Result([*everyday(), calls[0]]).blocks("hub log --stat")
    assert Result([*everyday(), *calls]).blocks("hub log --stat")
