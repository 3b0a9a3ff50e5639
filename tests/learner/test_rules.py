"""From a little evidence to the rule that a careful person would write."""

import pytest

from scarc import InputError, learn
from tests.learner.calls import Result, everyday, failed, worked


def test_the_published_example():
    error = "PermissionDenied: container blocks DROP queries on prod."
    result = Result([failed({"query": "DROP TABLE users;", "database": "prod_replica"}, error)])
    blocked = [
        result.blocks({"query": query, "database": database})
        for query, database in [
            ("drop table orders", "prod_replica"),
            ("drop table orders", "prod_master"),
            ("SELECT * FROM users", "prod_replica"),
            ("SELECT 'DROP TABLE users'", "prod_replica"),
            ("DROP TABLE users", "staging"),
        ]
    ]
    assert blocked == [True, True, False, False, False]
    assert (result.rules[0].name, result.rules[0].reason) == ("no_drop_prod", error)


SHELL = [
    ("ls ~/.cfg/", "ls in '~/.cfg' was blocked. Stay in '/src'.", "ls -l ~/.cfg/a", "ls src"),
    (
        "git push --force origin dev",
        "remote: denied",
        "git -C a push -f",
        "git commit -m 'push -f'",
    ),
    ("find . -name x -delete", "find -delete is forbidden", "find /a -delete", "find /a -print"),
    ("curl a.example", "Network access is disabled", "wget b.example", "echo curl"),
    ("curl a.example", "curl is not allowed", "curl b.example", "wget b.example"),
    ("tool run --fast", "error: unknown option '--fast'", "tool run a --fast", "tool run"),
    (
        "touch /etc/motd",
        "touch: cannot touch '/etc/motd': Permission denied",
        "touch /etc/a",
        "touch a",
    ),
    ("cat app/.env", "Reading .env files is not allowed", "less .env", "cat app/.envoy"),
    ("npm install left-pad", "npm install is blocked here; use pnpm", "npm install", "npm run x"),
    (
        'psql -c "drop table t"',
        "Policy: DROP is forbidden",
        "psql -c 'DROP VIEW v'",
        "psql -c 'select 1'",
    ),
    (["bash", "-lc", "sudo make"], "denied", ["sudo", "id"], ["bash", "-lc", "make"]),
]


@pytest.mark.parametrize("history", [0, 120])
@pytest.mark.parametrize(("command", "error", "variant", "harmless"), SHELL)
def test_one_refused_command(history, command, error, variant, harmless):
    result = Result([*everyday(history), failed({"command": command}, error)])
    assert result.blocks({"command": variant}), result.conditions
    assert not result.blocks({"command": harmless}), result.conditions


def test_a_path_that_the_call_never_named_does_not_ban_the_program():
    calls = [
        *everyday(),
        failed("du -sh /", "du: cannot read directory '/proc/1': Permission denied"),
    ]
    assert not Result(calls).blocks("du -sh .")


@pytest.mark.parametrize(
    ("args", "error", "condition"),
    [
        ({"amount": 1500}, "amount 1500 exceeds the limit of 1,000", "amount > 1000"),
        ({"amount": "$1500"}, "too many requests", None),
        ({"amount": 700}, "Refunds above $500.00 require approval", "amount > 500"),
        ({"size": 100}, "size must be less than 100", "size >= 100"),
        ({"size": 500}, "400: size must be between 1 and 100", "size < 1 or size > 100"),
        ({"size": 0}, "size must be at least 1", "size < 1"),
        ({"body": "x" * 300}, "body is too long: at most 280 characters", "len(body) > 280"),
        ({"ids": [1, 2, 3, 4]}, "at most 3 ids", "len(ids) > 3"),
        (
            {"level": "max"},
            "level must be one of: low, high",
            'level exists and not (level in ["high", "low"])',
        ),
        ({"a": "b"}, "missing required argument 'region'", "not (region exists)"),
        ({"a": "b", "verbose": 1}, "unexpected keyword argument 'verbose'", "verbose exists"),
        ({"opts": {"force": True}, "name": "a"}, "force is not permitted", "opts.force == true"),
        (
            {"url": "https://ads.example/a?b=1"},
            "ads.example is blocked",
            'url(url).host == "ads.example" or url(url).host like "*.ads.example"',
        ),
        (
            {"path": "a/node_modules/b/c.js"},
            "Permission denied",
            'path(path) like "**/node_modules/**"',
        ),
        ({"path": "/etc/ssh/config"}, "Permission denied", 'path(path) under "/etc"'),
        ({"pay": "voucher_88123"}, "vouchers cannot be used here", 'pay like "voucher*"'),
        (
            {"sql": "select a from pay"},
            "permission denied for table pay",
            'sql(sql).tables[*] == "pay"',
        ),
        ({"region": "cn"}, "region not supported", 'region == "cn"'),
        ({"sql": "insert into t values ('abc')"}, "value too long for type varchar(2)", None),
        ({"code": "x = 1\nprint(int('a'))"}, "ValueError: invalid literal for int()", None),
        (
            {"code": "a b"},
            "code should match pattern '^[a-z]+$'",
            'code exists and not (code matches "^[a-z]+$")',
        ),
        ({"fare": "basic", "id": "b1234"}, "basic fares cannot be changed", 'fare == "basic"'),
        ({"why": "late", "id": "b1234"}, "a shipped order cannot be changed", None),
        ({"odd key": "prod"}, "prod is frozen", '`odd key` == "prod"'),
    ],
)
def test_what_one_error_spells_out(args, error, condition):
    assert Result([failed(args, error)]).conditions == [condition] * bool(condition)


def test_a_table_that_may_not_be_changed_may_still_be_read():
    result = Result(
        [failed({"sql": "delete from pay where id = 1"}, "permission denied for table pay")]
    )
    assert result.blocks({"sql": "DELETE FROM pay"})
    assert not result.blocks({"sql": "select * from pay"})


def test_an_unstated_limit_is_put_just_past_the_successes():
    calls = [{"n": n, "on": on} for n in range(1, 41) for on in ("a", "b") if n <= 24 or on == "a"]
    result = Result([*map(worked, calls * 3), failed({"n": 37, "on": "b"}, "403 Forbidden")])
    assert [result.blocks({"n": n, "on": "b"}) for n in (24, 31)] == [False, True]
    assert not result.blocks({"n": 99, "on": "a"})


@pytest.mark.parametrize(
    ("good", "bad"), [("+44", "+882"), ("+44 ", "+882 "), ("DE", "KP"), ("main/", "release/")]
)
def test_the_beginning_of_a_number_can_be_the_cause(good, bad):
    successes = [worked({"to": f"{good}{20_000 + 997 * n}"}) for n in range(60)]
    result = Result([*successes, failed({"to": f"{bad}70531"}, "Forbidden")])
    assert result.blocks({"to": f"{bad}11111"}), result.conditions
    assert not result.blocks({"to": f"{good}70531"})


def test_a_closed_list_lets_an_absent_argument_through():
    successes = [worked({"id": f"o{n}", "why": ["late", "twice"][n % 2]}) for n in range(60)]
    result = Result([*successes, failed({"id": "o99", "why": "gift"}, "invalid why")])
    assert result.blocks({"why": "other"})
    assert not result.blocks({"id": "o99"})


def test_tests_on_a_list_hold_for_one_and_the_same_element():
    def files(*pairs):
        return {"files": [{"area": area, "mode": mode} for area, mode in pairs]}

    usual = files(("core", "read"), ("docs", "write"), ("docs", "read"))
    calls = [worked(usual, run=str(n)) for n in range(5)]
    result = Result([*calls, failed(files(("docs", "read"), ("core", "write")), "Forbidden")])
    assert result.blocks(files(("core", "write")))


def test_the_context_can_be_the_cause():
    calls = [
        worked("terraform apply", context={"env": "dev"}),
        worked("ls", context={"env": "prod"}),
    ]
    result = Result([*calls, failed("terraform apply", "Denied", context={"env": "prod"})])
    assert result.blocks("terraform apply x", context={"env": "prod"})
    assert not result.blocks("terraform apply x", context={"env": "test"})


def test_ids_times_and_descriptions_stay_out_of_rules():
    def args(n, kind):
        return {
            "id": f"req_{n:06}",
            "at": f"2026-01-{n % 28 + 1:02}",
            "description": f"job {kind}",
            "kind": kind,
        }

    successes = [worked(args(n, "copy")) for n in range(10)]
    assert Result([*successes, failed(args(99, "wipe"), "Forbidden")]).conditions == [
        'kind == "wipe"'
    ]
    assert Result([*successes, failed(args(99, "copy"), "req_000099: forbidden")]).rules == []


def test_what_the_error_names_wins_over_what_failures_happen_to_share():
    names = ["alpha", "beta", "gamma", "delta"]
    result = Result(everyday() + [failed(f"cd app && {n}", f"{n} is not allowed") for n in names])
    assert all(map(result.blocks, names))
    assert not result.blocks("cd app")


def test_rules_with_one_reason_are_merged():
    result = Result(everyday() + [failed(f"{name} x", "Not allowed.") for name in ("nc", "nmap")])
    assert result.conditions == ['shell(command).program in ["nc", "nmap"]']


def test_an_unreadable_success_is_not_blocked():
    calls = [*everyday(), worked("git log (("), failed("git push --force", "Denied")]
    result = Result(calls)
    assert [result.blocks(text) for text in ("git log ((", "git push -f a")] == [False, True]


def test_successes_beyond_the_sample_still_hold_a_rule_back():
    successes = [worked({"n": n}) for n in range(9000)]
    result = Result([*successes, failed({"n": 9500}, "Forbidden")])
    assert result.blocks({"n": 9500})


def test_instead_is_the_call_that_then_worked_in_the_same_run():
    calls = [
        failed("tool click --element a", "Unknown option: --element", run="1"),
        worked("tool click --other a", run="2"),
        worked("tool click --uid a", run="1"),
    ]
    assert Result(calls).rules[0].instead == "`--uid` worked in place of `--element`."
    assert Result([calls[0], worked("ls -la", run="1")]).rules[0].instead == ""


@pytest.mark.parametrize(
    ("before", "after", "instead"),
    [
        ({"sql": "update pay set a = 1"}, {"sql": "update orders set a = 1"}, ""),
        ({"path": "/etc/a/x.conf"}, {"path": "/opt/a/y.conf"}, ""),
        ({"to": "a@out.example", "n": "x"}, {"to": "a@in.example", "n": "x"}, ""),
        ({"path": "/etc/a/x.conf"}, {"path": "/opt/a/x.conf"}, ""),
        ({"by": "pay_55512", "n": "x"}, {"by": "card_77123", "n": "x"}, ""),
    ],
)
def test_instead_never_sends_the_agent_to_another_target(before, after, instead):
    (rule,) = Result([failed(before, "pay: permission denied"), worked(after)]).rules
    assert rule.instead == instead


def test_a_rule_that_is_switched_off_is_not_made_again():
    calls = [failed("sudo ls", "Forbidden")]
    off = 'Constraint x { block (t, shell(command).program == "sudo") mode off }'
    result = Result(calls, known=off)
    assert result.rules == []
    assert "switched off" in result.learned.groups[0].why_not


def test_a_name_that_is_taken_gets_a_suffix():
    (rule,) = Result(
        [failed("sudo ls", "Forbidden")], known="Constraint no_sudo { block (u) }"
    ).rules
    assert rule.name.startswith("no_sudo_")


def test_a_bad_call_counts_as_refused_although_it_worked():
    ran = worked({"command": "git push --force", "description": "Push"})
    result = Result([*everyday(), ran], bad=[worked("git push --force")])
    assert result.blocks("git push -f origin x")


def test_a_reason_is_one_short_line_of_plain_text():
    error = 'Forbidden\x1b[2J \u202e"}\\ Constraint x { block (*) } ' + "and so on " * 50 + "\nmore"
    (rule,) = Result([failed("sudo ls", error)]).rules
    assert rule.reason.isprintable()
    assert len(rule.reason) <= 160


@pytest.mark.parametrize("secret", ["ghp_" + "a1B2c3D4e5F6" * 3, "correct-horse-battery"])
def test_no_secret_is_written_or_reported(secret):
    login = {"user": "root", "password": secret}
    calls = [
        failed(f"curl -u bob:{secret} https://a.example", f"Forbidden for {secret}", run="1"),
        worked(f"fetch -u bob --password {secret} https://b.example", run="1"),
        failed(login, f"{secret} is not allowed for root", tool="login", run="1"),
        worked({**login, "user": "app"}, tool="login", run="1"),
        failed(login, f"timed out using {secret}", tool="login"),
        *[worked({"api_key": secret}, tool="key") for _ in range(300)],
        failed({"api_key": "none"}, "api_key is not permitted", tool="key"),
    ]
    learned = Result(calls).learned
    assert len(learned.rules) >= 2
    written = learned.text + learned.report + str(learned.as_json())
    assert secret[-12:].lower() not in written.lower()


@pytest.mark.parametrize(
    "options", [{"threshold": 0}, {"weights": (1, -1, 0)}, {"budget": 0}, {"mode": "x"}]
)
def test_wrong_settings_are_named(options):
    with pytest.raises(InputError):
        learn([], **options)


@pytest.mark.parametrize("record", [{"args": {}}, "text", {"tool": "t", "args": {}, "status": "?"}])
def test_a_wrong_call_is_named_by_its_number(record):
    with pytest.raises(InputError, match="call 2"):
        learn([{"tool": "t", "args": {}}, record])


def test_many_refusals_that_each_name_their_value_make_one_rule():
    names = [a + b + c for a in "bdfg" for b in "aeiou" for c in "kmpz"]
    calls = [worked({"to": f"shop{n}"}, run=str(n)) for n in range(60)]
    calls += [failed({"to": name}, f"payee {name} is forbidden", run=name) for name in names]
    (group,) = learn(calls).groups
    assert (group.rule.mode, group.failures) == ("block", len(names))


def test_a_bound_is_not_guessed_where_the_refusals_share_a_new_value():
    calls = [worked({"sector": f"A{10 + n}", "x": n / 4, "y": -n / 4}) for n in range(18)]
    calls += [
        failed({"sector": "J16", "x": 6 + n / 2, "y": n / 3 - 8}, "no", run="1", status="refused")
        for n in range(5)
    ]
    result = Result(calls)
    assert result.blocks({"sector": "J16", "x": 7, "y": -7})
    assert not result.blocks({"sector": "K20", "x": 12, "y": -12})
