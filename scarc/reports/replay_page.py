"""A replay as one page, which has no script and loads nothing."""

from collections.abc import Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element

from scarc.reports.markup import element, html_of
from scarc.reports.replay import Kind, Match, Replay, Tally
from scarc.reports.replay_chart import Axis, Series, chart, small_chart
from scarc.rules.model import ALWAYS, Rule
from scarc.rules.notation import json_text, predicate_text, tools_text
from scarc.rules.values import Json
from scarc.terminal import counted
from scarc.traces.flat import shortened

EXAMPLES = 200  # of each kind, for each rule
_LONGEST_VALUE = 1500
_MOST_ARGUMENTS = 30
_MOST_IDLE_RULES = 2000
_HEADINGS: dict[Kind, tuple[str, str]] = {
    "success": ("Successes blocked", "bad"),
    "failure": ("Failures prevented", "good"),
    "other": ("Calls with no result, or blocked at the time", "plain"),
}


def replay_page(result: Replay, notes: Sequence[str]) -> str:
    """Needs a replay made with `timeline`. `notes` say what was read."""
    axis = Axis(result.times)
    body = element(
        "main",
        element("p", "scarc replay", kind="eyebrow"),
        element("h1", _headline(result)),
        *(element("p", note, kind="quiet") for note in notes),
        _totals(result),
        element("h2", "Over time"),
        chart(axis, [*_series(result.blocked), _missed_series(result)]),
        element("h2", "By rule"),
        _rules(result, axis),
        _missed(result.missed),
        _idle(result.idle()),
        element("footer", "Passwords, tokens and keys are shown as REDACTED."),
    )
    page = files(__package__).joinpath("replay.html").read_text(encoding="utf-8")
    return page.replace("<main></main>", html_of(body))


def _headline(result: Replay) -> str:
    failures, successes = result.blocked.counts["failure"], result.blocked.counts["success"]
    prevented = f"{failures:,} of {counted(result.totals['failure'], 'failure')}"
    blocked = counted(successes, "success", "successes") if successes else "no success"
    return f"These rules would have prevented {prevented}, and blocked {blocked}."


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


def _series(tally: Tally) -> list[Series]:
    kinds: list[Kind] = ["failure", "success"]
    return [Series(_HEADINGS[k][1], _HEADINGS[k][0], tally.places.get(k, ())) for k in kinds]


def _missed_series(result: Replay) -> Series:
    return Series("plain", "Failures not prevented", result.missed.places.get("failure", ()))


def _rules(result: Replay, axis: Axis) -> Element:
    if not result.by_rule:
        return element("p", "No rule matched any call.", kind="quiet")
    labels = ("Rule", "When", "Failures prevented", "Successes blocked")
    head = element("div", *(element("span", label) for label in labels), kind="row head")
    return element("div", head, *(_rule(*pair, axis) for pair in result.fired()), kind="card")


def _rule(rule: Rule, tally: Tally, axis: Axis) -> Element:
    failures, successes = tally.counts["failure"], tally.counts["success"]
    mode = element("span", rule.mode, kind="tag") if rule.mode != "block" else None
    summary = element(
        "summary",
        element("span", element("code", rule.name), mode),
        small_chart(axis, _series(tally)),
        element("b", f"{failures:,}", kind="good" if failures else "quiet"),
        element("b", f"{successes:,}", kind="bad" if successes else "quiet"),
        kind="row",
    )
    condition = "" if rule.condition == ALWAYS else f", {predicate_text(rule.condition)}"
    inside = element(
        "div",
        element("p", rule.reason) if rule.reason else None,
        element("p", tally.doubt(), kind="quiet") if tally.undecided else None,
        element("pre", shortened(f"block ({tools_text(rule)}{condition})")),
        *(_calls(tally, kind, *heading) for kind, heading in _HEADINGS.items()),
        kind="inside",
    )
    return element("details", summary, inside, kind="rule")


def _calls(tally: Tally, kind: Kind, heading: str, style: str) -> Element | None:
    count, matches = tally.counts[kind], tally.examples.get(kind, [])
    if not count:
        return None
    shown = f" (the first {len(matches):,} of {count:,})" if count > len(matches) else ""
    return element(
        "section",
        element("h3", element("i", kind=style), heading, element("span", shown, kind="quiet")),
        *map(_call, matches),
    )


def _call(match: Match) -> Element:
    call = match.call
    arguments = call.args if isinstance(call.args, dict) else {"arguments": call.args}
    rows = list(arguments.items())[:_MOST_ARGUMENTS]
    preview = "  ".join(_value(value)[:200] for _, value in rows)[:200]
    facts = {"error": call.error, "undecided": match.undecided, "status": call.status}
    facts |= {"run": call.run, "time": call.time}
    doubt = element("span", "undecided", kind="tag") if match.undecided else None
    return element(
        "details",
        element("summary", element("b", call.tool), doubt, " ", " ".join(preview.split())),
        _pairs(rows, "arguments"),
        _pairs([pair for pair in facts.items() if pair[1]], "facts"),
        kind="call",
    )


def _pairs(pairs: list[tuple[str, Json]], kind: str) -> Element:
    cells = [(element("dt", key[:100]), element("dd", _value(value))) for key, value in pairs]
    return element("dl", *(cell for pair in cells for cell in pair), kind=kind)


def _value(value: Json) -> str:
    return shortened(value if isinstance(value, str) else json_text(value), _LONGEST_VALUE)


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
