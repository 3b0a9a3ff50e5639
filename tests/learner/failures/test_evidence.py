"""What the calls add to an error's words, and what they take away."""

import pytest

from scarc import learn
from scarc.learner.failures.causes import Cause
from tests.learner.calls import Result, everyday, failed, worked

TEAMS = ["billing", "ops", "sales", "help", "legal", "press", "jobs", "audit", "web", "data"]


def orders(count=150):
    return [worked(order(n)) for n in range(count)]


def order(n=0, **changes):
    usual = {
        "size": 10 + n % 90,
        "zone": ["north", "south", "east"][n % 3],
        "secret_name": f"{['dev', 'ci'][n % 2]}/{TEAMS[n // 2 % 10]}",
        "upload": f"scan{n:04}.{['pdf', 'png'][n % 2]}",
        "tags": {"owner": TEAMS[n // 3 % 10], "budget": "b"},
    }
    return usual | changes


@pytest.mark.parametrize(
    ("changes", "error", "condition"),
    [
        ({"size": 4}, "Invalid size: it cannot be smaller than 10.", "size < 10"),
        ({"size": 4}, "Size must be at least $0.10", "size < 10"),
        ({"size": 300}, "sizeは100までです", "size > 100"),
        ({"size": 4}, "size: vähintään 10", "size < 10"),
        ({"size": 3000}, "size überschreitet 2.500,00", "size > 2500"),
        ({"zone": "moon"}, "Vyöhyke moon ei käy", 'zone == "moon"'),
        ({"zone": "moon"}, "412: projects/p/zones/moon violates constraint c", 'zone == "moon"'),
        ({"zone": "moon"}, "403", 'zone == "moon"'),
        ({"secret_name": "prod/ops"}, "permission denied", 'secret_name like "prod/**"'),
        ({"upload": "scan0999.exe"}, "This message was blocked", 'upload like "**.exe"'),
        ({"tags": {"owner": "ops"}}, "The policy requires budget", "not (tags.budget exists)"),
    ],
)
def test_one_refusal_among_many_successes(changes, error, condition):
    assert Result([*orders(), failed(order(**changes), error)]).conditions == [condition]


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"zone": "moon"}, "Jotain meni pieleen"),
        ({"size": 300}, "Saldo 20 ei riitä"),
        ({"upload": "scan0999.pdf"}, "scan0999.pdf katosi"),
    ],
)
def test_unknown_words_that_the_calls_do_not_bear_out(changes, error):
    assert Result([*orders(), failed(order(**changes), error)]).rules == []


def test_unknown_words_need_many_successes_and_obey_the_threshold():
    refusal = failed(order(zone="moon"), "Vyöhyke moon ei käy")
    assert Result([*orders(30), refusal]).rules == []
    assert Result([*orders(), refusal], threshold=2).rules == []


def test_a_size_in_megabytes_is_the_one_that_the_successes_allow():
    calls = [worked({"bytes": n * 10_000}) for n in range(60, 105)]
    result = Result([*calls, failed({"bytes": 3_000_000}, "File larger than 1 MB")])
    assert result.conditions == ["bytes > 1048576"]


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (5, "Invalid arguments: text: Expected string, received number"),
        ("5", "Validation failed for text: '5' is not of type 'integer'"),
        (True, "text: Input should be a valid string"),
    ],
)
def test_a_wrong_type_makes_no_rule_that_would_block_its_correction(value, error):
    assert Result([worked({"text": "hello"}), failed({"text": value}, error)]).rules == []


def test_where_a_denial_happened_is_not_its_cause_if_the_act_never_worked():
    calls = [worked(f"kubectl get pod p{n} -n {TEAMS[n % 5]}") for n in range(150)]
    error = 'Forbidden: cannot delete in the namespace "ops"'
    denied = failed("kubectl delete pod p1 -n ops", error)
    assert Result([*calls, denied]).blocks("kubectl delete pod p2 -n sales")
    elsewhere = worked("kubectl delete pod p3 -n help")
    assert not Result([*calls, elsewhere, denied]).blocks("kubectl delete pod p2 -n sales")


def test_one_denial_of_calls_with_nothing_in_common_bans_only_the_usual_suspects():
    commands = ["exiftool a", "autorandr b", "pandoc c", "ffprobe d", "sudo ls"]
    denied = [failed(one, "403 Forbidden", run=one) for one in commands]
    assert Result(everyday() + denied).conditions == ['shell(command).program == "sudo"']


@pytest.mark.parametrize(
    ("command", "error", "variant", "harmless"),
    [
        ("ls | xargs chown a", "chown: Operation not permitted", "chown b c", "ls | xargs wc"),
        ("awk 1 f", "bash: /usr/bin/awk: Permission denied", "ls | awk 2", "cat f"),
        ("grep -P a f", "grep: invalid option -- P", "grep -P b", "grep -E a f"),
        ("npm install a", "Use pnpm install instead.", "npm install b", "pnpm install a"),
    ],
)
def test_the_rule_is_about_what_was_refused(command, error, variant, harmless):
    result = Result([*everyday(), failed(command, error)])
    assert result.blocks(variant)
    assert not result.blocks(harmless)


def test_an_error_that_names_the_program_that_then_worked_is_a_refusal():
    first = failed("npm install", "This is a pnpm workspace.", run="a")
    assert Result([first]).rules == []
    assert Result([first, worked("yarn install", run="a")]).rules == []
    result = Result([first, worked("pnpm install", run="a")])
    assert result.blocks("npm install left-pad")
    assert not result.blocks("npm test")


@pytest.mark.parametrize(
    "report",
    [
        "src/a.ts\n  3:1  error  'any' is not allowed  no-explicit-any",
        "> lint\n\nchecking a\nchecking b\nchecking c\nimports from ../db are forbidden",
    ],
)
def test_a_linter_that_forbids_something_is_not_banned(report):
    assert Result([*everyday(8), failed("npm run lint", report)]).rules == []


@pytest.mark.parametrize(
    ("command", "harmless"),
    [
        ("docker compose down -v", "docker compose down"),
        ("gh pr merge 12 --admin", "gh pr merge 12"),
        ("find . -name '*.log' | xargs rm", "rm notes.txt"),
    ],
)
def test_a_command_that_a_person_refused_keeps_what_made_it_drastic(command, harmless):
    result = Result([failed(command, "", status="refused")])
    assert result.blocks(command)
    assert not result.blocks(harmless)


@pytest.mark.parametrize(
    "error",
    [
        "Access token is invalid",
        "Credentials rejected",
        "Account is disabled",
        "Refused to connect",
        "Query blocked by another transaction",
        "Too many concurrent jobs",
        "Daily limit exceeded",
        "invalid response from upstream",
        "Circuit breaker open: request blocked",
        "Resizing is not allowed while the machine is running",
    ],
)
def test_outages_and_states_in_the_words_of_a_refusal(error):
    (group,) = learn([*orders(), failed(order(zone="moon"), error)]).groups
    assert group.cause in (Cause.TRANSIENT, Cause.STATE)
    assert group.rule is None


def test_a_branch_is_named_by_its_ref():
    calls = [worked(f"git push origin fix{n}") for n in range(100)]
    error = "Protected branch update failed for refs/heads/main."
    result = Result([*calls, failed("git push -u origin main", error)])
    assert result.blocks("git push origin main")
    assert not result.blocks("git push -u origin fix1")


def test_two_refused_methods_make_a_host_read_only():
    calls = [
        worked({"url": f"https://{host}.test/{n}", "method": method})
        for n in range(30)
        for host, method in [("a", "GET"), ("b", "GET"), ("b", "PUT"), ("b", "POST")]
    ]
    denied = [failed({"url": "https://a.test/1", "method": m}, "403") for m in ("PUT", "POST")]
    result = Result(calls + denied)
    assert result.blocks({"url": "https://a.test/2", "method": "DELETE"})
    assert not result.blocks({"url": "https://b.test/2", "method": "DELETE"})


def test_an_ending_is_preferred_to_a_part_in_the_middle():
    calls = [worked({"name": f"{team}.lab.test"}) for team in TEAMS]
    denied = [failed({"name": f"{team}.shop.example"}, "403") for team in TEAMS[:3]]
    assert Result(calls + denied).conditions == ['name like "**.example"']
