import pytest

from scarc.traces.outcome import outcome_of

FAILURES = [
    "Error: no seats",
    "ERROR:  permission denied for table users",
    "\x1b[31merror\x1b[0m: unknown flag",
    "SQL Error: no such table",
    "[ERROR] too large",
    "Error executing tool send: no such user",
    "PermissionDenied: not on prod",
    "Permission denied (publickey).",
    "ValueError('no')",
    "(sqlite3.OperationalError) no such table",
    "psycopg.errors.InsufficientPrivilege: no",
    "Traceback (most recent call last):\n...",
    "Failed to fetch the page",
    "fatal: not a git repository",
    "bash: line 1: foo: command not found",
    "Exit code 127",
    'psql:x.sql:1: ERROR:  relation "t" does not exist',
    "BEGIN\nINSERT 0 1\npsql:<stdin>:3: ERROR:  division by zero",
    "psql: error: connection refused",
    "ERROR 1146 (42S02) at line 1: no table",
    "meta=None content=[TextContent(type='text', text='no', annotations=None)] isError=True",
    "CallToolResult(content=[TextContent(type='text', text='no')], is_error=True)",
    "no such file\n[Command finished with exit code 2]",
    "<returncode>1</returncode>\n<output>x</output>",
    '{"error": {"message": "no"}}',
    "{'success': False, 'message': 'no'}",
    {"exit_code": 1, "stderr": "no"},
    {"status": "error"},
    {"content": [{"type": "text", "text": "no"}], "isError": True},
    [{"type": "text", "text": "Error: no"}],
]
SUCCESSES = [
    "",
    None,
    12.5,
    "Errors: 0",
    "psql:x.sql:1: NOTICE:  table does not exist, skipping",
    "meta=None content=[TextContent(type='text', text='isError=True')] isError=False",
    "Failed: 0, passed: 12",
    "No error: all is well",
    "Standard error: 0.3",
    "Error handling in Rust",
    "Failure modes of bridges",
    "Cancelled reservation 7",
    "Request cancelled and refunded",
    "app.log:12: Error: disk full",
    "docs/gate.md:3: Blocked by scarc is how it starts",
    "ok\nError: a later line",
    "Exit code: 0\nOutput:\nerror: a warning",
    "Error: in the file\n[Command finished with exit code 0]",
    '{"error": null, "rows": []}',
    '{"id": 7, "status": "error", "error": "the job that was looked up failed"}',
    {"exit_code": 0, "stderr": "error: a warning"},
]


@pytest.mark.parametrize("result", FAILURES, ids=ascii)
def test_failure_seen_in_the_result(result):
    status, error = outcome_of(result)
    assert status == "failure" and error and "\x1b" not in error


@pytest.mark.parametrize("result", SUCCESSES, ids=ascii)
def test_success_that_speaks_of_errors(result):
    assert outcome_of(result) == ("ok", "")


@pytest.mark.parametrize("failed", [None, True, False])
def test_a_gates_block_is_evidence_of_nothing(failed):
    assert outcome_of("Blocked by scarc: no.", failed)[0] == "blocked"


@pytest.mark.parametrize(
    "text",
    [
        "Permission to use Bash with command rm -rf x has been denied.",
        "User rejected the tool call for `sql` with id 1",
        "Tool execution was not approved.",
        "patch rejected: writing outside of the project",
        'exec_command failed for `x`: CreateProcess { message: "Rejected(\\"no\\")" }',
    ],
)
def test_hosts_denials(text):
    assert outcome_of(text) == ("refused", text)


def test_long_error_keeps_both_ends():
    error = outcome_of("Error: first\n" + "noise\n" * 9999 + "the cause")[1]
    assert error.startswith("Error: first") and error.endswith("the cause") and len(error) <= 4000
