import json
import shutil
from html.parser import HTMLParser

import pytest

from scarc.checker.library import library_from_text
from scarc.reports.replay import replay
from scarc.reports.replay_chart import Axis
from scarc.reports.replay_page import replay_page
from scarc.rules.call import Call
from tests.traces.logs import flat, lines

RULES = """
Constraint no_rm { block (Bash, shell(command).program == "rm") reason "<b>No</b> rm." }
Constraint no_force { block (Bash, command contains "-f") mode ask }
Constraint trial { block (Bash, command contains "curl") mode shadow }
Constraint idle { block (other) }
Constraint retired { block (Bash) mode off }
"""
HOSTILE = "rm '</dd><script>document.title=1</script><img src=x>\x1b[2J' --password hunter22"
LOG = lines(
    flat(
        "rm -f a",
        "failure",
        error="<i>no</i> hunter22 --password hunter22",
        time="2026-01-01T10:00:00Z",
    ),
    flat(HOSTILE, time="2026-01-20T10:00:00+02:00"),
    flat("curl x", "refused", time="2026-01-05"),
    flat("rm b", "blocked"),
    flat("ls"),
)


@pytest.fixture(autouse=True)
def files(project):
    (project / "scars").mkdir()
    (project / "scars" / "a.scar").write_text(RULES)
    (project / "log.jsonl").write_text(LOG)


def test_counts_a_call_once_in_all_and_for_each_rule_that_matches(scarc):
    output = scarc("replay", "log.jsonl", "--json").stdout
    result = json.loads(output)
    totals = ("calls", "failures", "failures_blocked", "successes_blocked", "others_blocked")
    assert [result[key] for key in totals] == [5, 2, 1, 1, 1]
    assert result["shadow"]["failures_blocked"] == 1
    assert {
        r["name"]: (r["failures_blocked"], r["successes_blocked"]) for r in result["rules"]
    } == {
        "no_rm": (1, 1),
        "no_force": (1, 0),
        "trial": (1, 0),
        "idle": (0, 0),
    }
    assert "hunter22" not in output


def test_text_names_the_good_work_that_is_blocked(scarc):
    output = scarc("replay", "log.jsonl").stdout
    assert "Failures prevented: 1 of 2" in output and "no_rm blocks calls that worked" in output
    assert "shadow rules would stop 1 more failure" in output
    assert "\x1b" not in output and "hunter22" not in output


def test_signed_bundle_and_context(scarc, project):
    (project / "scars" / "a.scar").write_text('Constraint p { block (Bash, $env == "prod") }')
    scarc("keygen")
    scarc("sign")
    shutil.rmtree("scars")
    command = ("replay", "log.jsonl", "--rules", "scars.bundle")
    assert "Successes blocked:  0 of 2" in scarc(*command, "--context", "env=test").stdout
    assert "did not supply $env" in scarc(*command).stdout


def test_context_is_the_option_then_the_calls_then_the_default():
    rules = library_from_text('Constraint p { block (w, path(p) under "/project") }').rules
    calls = [Call("w", {"p": "a"}, "ok"), Call("w", {"p": "a"}, "ok", context={"cwd": "/else"})]
    assert replay(calls, rules).blocked.counts["success"] == 1
    assert replay(calls, rules, {"cwd": "/project"}).blocked.counts["success"] == 2


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_page_is_self_contained_and_text_stays_text(scarc, project):
    scarc("replay", "log.jsonl", "--html", "out/report.html")
    page = Page((project / "out" / "report.html").read_text())
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}
    for text in (
        "<script>document.title=1</script>",
        "<b>No</b> rm.",
        "\\x1b[2J",
        "A bar for each day",
    ):
        assert text in page.text
    assert "hunter22" not in page.text


def test_page_of_no_calls():
    assert "0 of 0 failures" in replay_page(replay([], [], timeline=True), [])


def test_page_does_not_overwrite_a_trace_or_survive_a_bad_run(scarc, project):
    scarc("replay", "--html", "log.jsonl", "log.jsonl", code=2)
    (project / "r.html").write_text("<title>scarc replay</title>")
    scarc("replay", "log.jsonl", "missing.jsonl", "--html", "r.html", code=2)
    assert ((project / "log.jsonl").read_text(), (project / "r.html").read_text()) == (
        LOG,
        "<title>scarc replay</title>",
    )


def test_axis_goes_by_time_where_most_calls_have_one():
    nan = float("nan")
    timed = Axis([7200.0, 0.0, nan, 3 * 86_400.0])
    assert (timed.unit, timed.untimed) == ("6 hours, UTC", 1)
    assert timed.counts(range(4)) == [2] + [0] * 11 + [1]
    assert Axis([nan] * 120).counts([0, 1, 119]) == [2] + [0] * 58 + [1]


@pytest.mark.full
def test_page_in_a_browser(scarc, project):
    from playwright.sync_api import sync_playwright

    scarc("replay", "log.jsonl", "--html", "r.html")
    assert shutil.which("chromium"), "Chromium is not installed"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 400, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((project / "r.html").as_uri())
        page.locator(".rule > summary").first.click()
        page.locator(".call > summary").first.click()
        assert "<script>" in page.locator(".arguments dd").first.inner_text()
        assert (page.title(), len(requests)) == ("scarc replay", 1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_limit_on_blocked_successes(scarc, project):
    limit = ("replay", "log.jsonl", "--max-successes-blocked")
    scarc(*limit, 1)
    assert json.loads(scarc(*limit, 0, "--json", code=1).stdout)["successes_blocked"] == 1
    (project / "log.jsonl").write_text(lines(flat("ls", "unknown")))
    assert "no call that worked" in scarc(*limit, 5, code=1).stderr


def test_page_shows_rules_as_written_with_warnings_apart_and_runs_named(scarc, project):
    (project / "scars" / "a.scar").write_text("""
        let @risky = (command contains "curl")
        Constraint care { block (Bash, @risky) mode warn expect block {"command": "curl a"} }
        Constraint trial { block (Bash, @risky) mode shadow }
        Constraint again { block (Bash, earlier(Bash)[.same == true] exists) }
        Constraint prod { block (Bash, command == "up", $env == "prod") }
    """)
    long = "echo; " * 999 + "curl here" + "; echo" * 999
    calls = [flat("ls", run="monday"), flat("ls", run="monday"), flat(long), flat("up")]
    (project / "log.jsonl").write_text(lines(*calls))
    output = scarc("replay", "log.jsonl", "--html", "r.html").stdout
    assert '(in run "monday")' in output and "care warns of" in output and "curl here" in output
    assert "would stop 0 more failures and 1 more success" in output
    text = Page((project / "r.html").read_text()).text
    assert 'expect block {"command": "curl a"}block (Bash, @risky)scars/a.scar:3' in text
    for part in ("blocked 2 successes", "prod1 undecided", "run monday", "Successes warned of"):
        assert part in text
    assert text.count("curl here") == 4
