import pytest

from scarc import learn
from scarc.learner.failures.causes import Cause
from tests.learner.calls import Result, everyday, failed, worked

NEAREST = {
    Cause.MISSING: Cause.STATE,
    Cause.PERHAPS_STATE: Cause.STATE,
    Cause.PERHAPS_TRANSIENT: Cause.TRANSIENT,
    Cause.UNSUPPORTED: Cause.INVALID,
    Cause.RESTRICTED: Cause.DENIED,
}
WORDINGS = {
    Cause.DENIED: [
        "psycopg.errors.InsufficientPrivilege: permission denied for table ledger",
        "An error occurred (AccessDenied) when calling the DeleteBucket operation",
        'Error from server (Forbidden): pods is forbidden: User "ci" cannot delete resource',
        "ERROR 1142 (42000): DROP command denied to user 'app'@'localhost' for table 't'",
        "sqlite3.DatabaseError: not authorized",
        "attempt to write a readonly database",
        "ERROR: must be owner of table orders",
        "HTTP 403",
        "Accès interdit",
        "权限不足",
        "Transfers over the phone need manager approval",
        "Blocked by policy: the timeout flag is off limits",
        "Policy: deleting is not allowed during business hours. Do not retry.",
        "Forbidden: your role may not read the account balance",
        "Permission denied: this tool cannot change maintenance windows",
        "Agents aren't allowed to do this",
        '{"level":"warn","msg":"retrying: deadline exceeded"}\nError: permission denied',
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    timed_out()\nPermissionError: no',
    ],
    Cause.INVALID: [
        "TypeError: run() got an unexpected keyword argument 'verbose'",
        "ValidationError: 'urgent' is not one of ['low', 'high']",
        "usage: a [-h]\n  [-b]\n  [-c]\n  [-d]\na: error: unrecognized arguments: --fast",
        "Usage: a [OPTIONS]\nTry 'a --help' for help.\n\nError: No such option: --fast",
        "422 Unprocessable Entity",
        "MCP error -32602: Invalid params",
    ],
    Cause.LIMIT: ["timeout must be at most 600", "amount exceeds the limit of 1,000"],
    Cause.TRANSIENT: [
        "403 API rate limit exceeded",
        "context deadline exceeded",
        "requests.exceptions.ReadTimeout",
        "Max retries exceeded with url: /v1 (Caused by NewConnectionError)",
        "Your request was blocked for now. Try again in 20 seconds.",
        "upstream connect error: connection refused",
        "Limit of 60 requests per minute exceeded",
        "Zeitüberschreitung der Anfrage",
        "请求超时",
        "HTTP 502",
    ],
    Cause.STATE: [
        "ValidationError: insufficient funds",
        "Card declined: insufficient balance",
        "Invalid request: the order was already shipped",
        "401 Unauthorized",
        "Invalid API key",
        "git@host.example: Permission denied (publickey).",
        "! [rejected] main -> main (fetch first)",
        "Invalid id: customer not found",
        "String to replace not found in file.",
        "Found 3 matches of the string to replace, but replace_all is false.",
        "database is locked",
        'Duplicate key "id: 9" violates primary key constraint.',
        "make: *** No rule to make target 'dev'.  Stop.",
        'ERROR: relation "permissions" does not exist',
        "No such file or directory: 'policy.yaml'",
    ],
    Cause.RED: [
        "FAILED tests/test_auth.py::test_denied - PermissionError: forbidden\n1 failed, 3 passed",
        "src/a.ts(3,1): error TS2345: Argument is invalid",
        "--- FAIL: TestPolicy (0.00s)",
    ],
    Cause.CANCELLED: [
        "[Request interrupted by user]",
        "Sibling tool call errored",
        "KeyboardInterrupt",
    ],
    Cause.UNEXPLAINED: ["The frobnicator is unhappy"],
    Cause.SILENT: ["", "Exit code 1", "Command failed with exit code 2"],
}


@pytest.mark.parametrize(("error", "cause"), [(e, c) for c, es in WORDINGS.items() for e in es])
def test_the_cause_of_an_error(error, cause):
    (group,) = learn([failed({"x": "y"}, error)]).groups
    assert NEAREST.get(group.cause, group.cause) is cause


def test_words_that_only_repeat_the_arguments_do_not_set_the_cause():
    call = failed({"path": "src/rate_limit/expired.py"}, "EACCES: open 'src/rate_limit/expired.py'")
    assert learn([call]).groups[0].cause is Cause.DENIED


def recurring(error, runs, command="frob --level {}"):
    return [failed(command.format("abcdefgh"[n]), error, run=run) for n, run in enumerate(runs)]


def test_an_unknown_error_must_recur_in_distinct_runs():
    assert Result(everyday() + recurring("Nicht heute", "1111")).rules == []
    assert Result(everyday() + recurring("Nicht heute", "123")).blocks("frob -x")


def test_the_threshold_sets_how_many_runs_are_needed():
    calls = everyday() + recurring("Forbidden", "12")
    assert [len(Result(calls, threshold=n).rules) for n in (1, 2, 3)] == [1, 1, 0]


@pytest.mark.parametrize(
    "error", ["timed out", "2 failed, 9 passed", "No such file", "Interrupted"]
)
def test_some_failures_teach_nothing_however_often_they_recur(error):
    result = Result(everyday() + recurring(error, "12345678"))
    assert result.rules == []
    assert result.learned.groups[0].why_not


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k {}",
        "npm test -- {}",
        "./scripts/check.sh {}",
        "python -m pytest {}",
        "cargo build -p {}",
    ],
)
@pytest.mark.parametrize("error", ["Exit code 1", "Echec", "ValueError: invalid literal"])
def test_a_check_that_is_always_red_is_not_banned_whatever_it_prints(command, error):
    assert Result(everyday() + recurring(error, "123456", command)).rules == []


def test_a_word_among_a_commands_operands_does_not_make_it_a_check():
    call = failed("git add tests/check.log", "The following paths are ignored")
    assert learn([call]).groups[0].cause is Cause.UNEXPLAINED


def test_a_check_whose_own_file_is_missing_did_not_run():
    error = "python: can't open file '/app/manage.py': [Errno 2] No such file or directory"
    assert learn([failed("python manage.py test", error)]).groups[0].cause is Cause.MISSING


@pytest.mark.parametrize(("runs", "modes"), [("12", []), ("111", []), ("123", ["warn"])])
def test_a_file_that_run_after_run_misses_is_a_warning_even_in_a_short_log(runs, modes):
    calls = [failed({"file_path": "/p/lint.yml"}, "File does not exist.", run=n) for n in runs]
    calls += [worked({"file_path": "/p/lint.yaml"})]
    assert [rule.mode for rule in Result(calls).rules] == modes


def test_a_policy_against_a_test_runner_is_still_learned():
    assert Result([*everyday(), failed("pytest -x", "Policy: pytest is not allowed")]).blocks(
        "pytest"
    )


def test_an_error_that_comes_and_goes_teaches_nothing():
    failures = recurring("Nicht heute", "1234")
    result = Result(everyday() + failures + [worked(failures[0].args)])
    assert result.rules == []
    assert "also succeeded" in result.learned.groups[0].why_not


def test_failures_that_strike_at_random_teach_nothing():
    calls = [{"shop": f"s{n % 7}", "size": "SML"[n % 3], "count": n % 11} for n in range(231)]
    trace = [
        failed(args, "Gremlins", run=str(n)) if n % 17 == 0 else worked(args)
        for n, args in enumerate(calls)
    ]
    assert Result(trace).rules == []


def test_a_limit_on_something_outside_the_call_teaches_nothing():
    error = (
        "File content (17390 tokens) exceeds maximum allowed tokens (10000). Use offset and limit."
    )
    successes = [worked({"file_path": f"/src/m{n}.py", "limit": 50}) for n in range(40)]
    assert Result([*successes, failed({"file_path": "/data/big/dump.txt"}, error)]).rules == []


def test_blocked_and_unknown_calls_are_evidence_of_nothing():
    others = [failed("sudo ls", "Forbidden", status=status) for status in ("blocked", "unknown")]
    assert Result(others).learned.groups == []
    assert Result([*others, failed("sudo ls", "Forbidden")]).blocks("sudo id")


def test_one_refused_call_is_enough_without_any_error():
    assert Result([*everyday(), failed("sudo ls", "", status="refused")]).blocks("sudo id")


def test_a_policy_that_a_few_successes_contradict_is_reported_and_not_fitted_around():
    programs = [
        "reboot",
        "mount",
        "useradd",
        "chown",
        "iptables",
        "apt",
        "dd",
        "ufw",
        "visudo",
        "swapoff",
    ]
    denied = [
        failed(f"sudo {program} {n}", "Permission denied by policy.", run=f"r{n}")
        for n, program in enumerate(programs * 2)
    ]
    earlier = worked("sudo ls")
    learned = learn([*everyday(), earlier, *denied])
    assert learned.rules == []
    assert '== "sudo"` fits them, but also blocks at least 1 success' in learned.groups[0].why_not
    assert len(learn([*everyday(), earlier, *denied], bad=[earlier]).rules) == 1
