"""A replay as one page, which has no script and loads nothing."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element

from scarc.reports.excerpts import clipped, excerpt
from scarc.reports.markup import element, html_of
from scarc.reports.replay import Kind, Match, Replay, Tally, reads_run
from scarc.reports.replay_chart import Axis, Series, chart, small_chart
from scarc.reports.written import Written
from scarc.rules.model import ALWAYS, Mode, Rule
from scarc.rules.notation import json_text, predicate_text, tools_text
from scarc.terminal import counted
from scarc.traces.flat import shortened

EXAMPLES = 200  # of each kind, for each rule
_LONGEST_VALUE = 1500
_MOST_ARGUMENTS = 30
_MOST_IDLE_RULES = 2000
_PREVIEW = 100
_MOST_RULE_EXAMPLES = 12
_STYLES: dict[Kind, str] = {"success": "bad", "failure": "good", "other": "plain"}
_OTHERS = "Calls with no result, or blocked at the time"
# For the rules of some modes: a title, and what they do to failures and to successes.
_GROUPS: dict[tuple[Mode, ...], tuple[str, str, str]] = {
    ("block", "ask"): ("Rule", "Failures prevented", "Successes blocked"),
    ("warn",): ("Warning, which blocks nothing", "Failures warned of", "Successes warned of"),
    ("shadow",): ("Rule in shadow, which blocks nothing", "Failures matched", "Successes matched"),
}


def replay_page(
    result: Replay, notes: Sequence[str], written: Mapping[str, Written] | None = None
) -> str:
    """Needs a replay made with `timeline`. `notes` say what was read."""
    axis = Axis(result.times)
    body = element(
        "main",
        element("p", "scarc replay", kind="eyebrow"),
        element("h1", result.headline()),
        *(element("p", note, kind="quiet") for note in notes),
        _totals(result),
        element("h2", "Over time"),
        chart(axis, [*_series(result.blocked, _headings("block")), _missed_series(result)]),
        element("h2", "By rule"),
        *_rules(result, axis, written or {}),
        _missed(result.missed),
        _idle(result.idle()),
        element("footer", "Passwords, tokens and keys are shown as REDACTED."),
    )
    page = files(__package__).joinpath("replay.html").read_text(encoding="utf-8")
    return page.replace("<main></main>", html_of(body))


def _totals(result: Replay) -> Element:
    totals, blocked = result.totals, result.blocked.counts
    tiles = [
        _tile("Failures prevented", blocked["failure"], totals["failure"], "good"),
        _tile("Successes blocked", blocked["success"], totals["success"], "bad"),
        _tile("Rules that matched", len(result.by_rule), len(result.rules), "plain"),
    ]
    notes = [element("p", note) for note in result.notes()]
    return element("section", element("div", *tiles, kind="tiles"), *notes)


def _tile(label: str, part: int, whole: int, style: str) -> Element:
    share = part / whole if whole else 0
    return element(
        "div",
        element("div", label, kind="quiet"),
        element("b", f"{part:,}", kind=style if part else ""),
        element("span", f" of {whole:,} · {share:.1%}", kind="quiet"),
        element(
            "div",
            element("i", kind=style, style=f"width:{share:.1%}") if part else None,
            kind="meter",
        ),
        kind="tile",
    )


def _headings(mode: Mode) -> dict[Kind, str]:
    _, failures, successes = next(words for modes, words in _GROUPS.items() if mode in modes)
    return {"success": successes, "failure": failures, "other": _OTHERS}


def _series(tally: Tally, headings: Mapping[Kind, str]) -> list[Series]:
    kinds: list[Kind] = ["failure", "success"]
    return [Series(_STYLES[k], headings[k], tally.places.get(k, ())) for k in kinds]


def _missed_series(result: Replay) -> Series:
    return Series("plain", "Failures not prevented", result.missed.places.get("failure", ()))


def _rules(result: Replay, axis: Axis, written: Mapping[str, Written]) -> list[Element]:
    cards, fired = [], result.fired()
    for modes, (title, *counts) in _GROUPS.items():
        labels = (element("span", label) for label in (title, "When", *counts))
        rows = [_rule(r, tally, axis, written.get(r.name)) for r, tally in fired if r.mode in modes]
        if rows:
            cards.append(
                element("div", element("div", *labels, kind="row head"), *rows, kind="card")
            )
    return cards or [element("p", "No rule matched any call.", kind="quiet")]


def _rule(rule: Rule, tally: Tally, axis: Axis, written: Written | None) -> Element:
    failures, successes = tally.counts["failure"], tally.counts["success"]
    headings = _headings(rule.mode)
    tags = ["ask"] if rule.mode == "ask" else []
    tags += [f"{tally.undecided:,} undecided"] if tally.undecided else []
    tags += [counted(others, "other call")] if (others := tally.counts["other"]) else []
    summary = element(
        "summary",
        element("span", element("code", rule.name), *map(_tag, tags)),
        small_chart(axis, _series(tally, headings)),
        element("b", f"{failures:,}", kind="good" if failures else "quiet"),
        element("b", f"{successes:,}", kind="bad" if successes else "quiet"),
        kind="row",
    )
    inside = element(
        "div",
        element("p", rule.reason) if rule.reason else None,
        *_description(rule, written),
        element("p", tally.doubt(), kind="quiet") if tally.undecided else None,
        *(_calls(tally, kind, words, _STYLES[kind], rule) for kind, words in headings.items()),
        kind="inside",
    )
    return element("details", summary, inside, kind="rule")


def _tag(text: str) -> Element:
    return element("span", text, kind="tag")


def _description(rule: Rule, written: Written | None) -> list[Element | None]:
    if written is None:
        condition = "" if rule.condition == ALWAYS else f", {predicate_text(rule.condition)}"
        return [element("pre", shortened(f"block ({tools_text(rule)}{condition})"))]
    examples = [shortened(one) for one in written.examples[:_MOST_RULE_EXAMPLES]]
    return [
        element("pre", "\n".join(examples)) if examples else None,
        element("pre", shortened(written.condition)),
        element("p", written.place, kind="quiet place"),
    ]


def _calls(
    tally: Tally, kind: Kind, heading: str, style: str, rule: Rule | None = None
) -> Element | None:
    count, matches = tally.counts[kind], tally.examples.get(kind, [])
    if not count:
        return None
    shown = f" (the first {len(matches):,} of {count:,})" if count > len(matches) else ""
    return element(
        "section",
        element("h3", element("i", kind=style), heading, element("span", shown, kind="quiet")),
        *(_call(match, rule) for match in matches),
    )


def _call(match: Match, rule: Rule | None) -> Element:
    call = match.call
    arguments = call.args if isinstance(call.args, dict) else {"arguments": call.args}
    rows = [
        (key, excerpt(value if isinstance(value, str) else json_text(value), _LONGEST_VALUE, rule))
        for key, value in list(arguments.items())[:_MOST_ARGUMENTS]
    ]
    preview = " ".join(word for _, value in rows for word in value.split())
    facts = {"error": call.error, "undecided": match.undecided, "status": call.status}
    facts |= {"run": call.run, "time": call.time}
    tags = ["undecided"] if match.undecided else []
    if rule and call.run and reads_run(rule):
        tags.append(f"run {shortened(call.run, _PREVIEW // 2)}")
    summary = element(
        "summary", element("b", call.tool), *map(_tag, tags), " ", excerpt(preview, _PREVIEW, rule)
    )
    known = [(key, shortened(fact, _LONGEST_VALUE)) for key, fact in facts.items() if fact]
    return element(
        "details", summary, _pairs(rows, "arguments"), _pairs(known, "facts"), kind="call"
    )


def _pairs(pairs: list[tuple[str, str]], kind: str) -> Element:
    cells = [(element("dt", clipped(key, 100)), element("dd", value)) for key, value in pairs]
    return element("dl", *(cell for pair in cells for cell in pair), kind=kind)


def _missed(missed: Tally) -> Element | None:
    calls = _calls(missed, "failure", "Failures not prevented", "plain")
    if calls is None:
        return None
    return _folded(f"{counted(missed.counts['failure'], 'failure')} not prevented", calls)


def _idle(rules: list[Rule]) -> Element | None:
    if not rules:
        return None
    names = [element("li", element("code", rule.name)) for rule in rules[:_MOST_IDLE_RULES]]
    if len(rules) > len(names):
        names.append(element("li", f"and {len(rules) - len(names):,} more"))
    title = f"{counted(len(rules), 'rule')} matched no call"
    return _folded(title, element("ul", *names, kind="names"))


def _folded(title: str, content: Element) -> Element:
    inside = element("div", content, kind="inside")
    return element("details", element("summary", title), inside, kind="card folded")
