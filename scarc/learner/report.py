"""What was learned, and what became of each group of failures."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from scarc.learner.failures.causes import POLICIES, STATES, Cause
from scarc.learner.failures.error_text import read_error
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.groups import runs_of
from scarc.learner.settings import Settings
from scarc.rules.model import Predicate, Rule
from scarc.rules.notation import json_text, predicate_text
from scarc.rules.values import Json
from scarc.secrets.scrub import scrub_call
from scarc.syntax.printer import Example
from scarc.terminal import counted

_LONGEST_LINE = 160
UNSEARCHED = "the search reached its limit for one tool before it came to these"
_GROUPS_SHOWN = 30  # of those with no rule
_NOT_THE_CALL = {
    Cause.TRANSIENT: "a timeout, a rate limit or an outage is not the call's fault",
    Cause.PERHAPS_TRANSIENT: "it reads like an outage, which is not the call's fault",
    Cause.RED: "a test, build or check reported on the code, and the call itself was sound",
    Cause.CHECK: "the call runs a test, build or check, which fails to report what it found",
    Cause.ELSEWHERE: "the error is about a file that the call does not name",
    Cause.CANCELLED: "the call was interrupted or cancelled",
}


@dataclass(frozen=True)
class Group:
    """Failures with one cause. It has a rule, or says why it has none."""

    tool: str
    cause: Cause
    error: str
    failures: int
    runs: int
    rule: Rule | None = None
    source: str = ""  # the rule as it is written, with its examples
    still_allowed: list[Json] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    why_not: str = ""
    matched_by: str = ""  # the rule that existed already
    confidence: float = 0.0  # that calls which the rule matches will always fail
    successes: int = 0  # of the tool, all of which the rule allows
    # What failed, and what worked in its place. Both come from calls, and never from an error.
    failed: str = ""
    worked: str = ""

    @property
    def support(self) -> str:
        return f"{counted(self.failures, 'failure')} in {counted(self.runs, 'run')}"

    def lines(self) -> Iterator[str]:
        """A headline, then indented details."""
        outcome = f"Rule {self.rule.name}" if self.rule else "No rule"
        yield f"{outcome}: {self.tool}, {self.support} ({self.cause.value})"
        if self.error:
            yield f"  error    {self.error}"
        if self.rule is None:
            yield f"  because  {self.why_not}"
            return
        verb = {"warn": "warns of", "ask": "asks for"}.get(self.rule.mode, "blocks")
        yield f"  {verb:8} {one_line(predicate_text(self.rule.condition), 3 * _LONGEST_LINE)}"
        checked = counted(self.successes, "success", "successes")
        yield f"  evidence {min(self.confidence, 0.99):.0%} sure; checked against {checked}"
        for args in self.still_allowed:
            if re.search(r": .*?(?:\d|[^\W\d]{2}(?!\w*\": ))", json_text(args)):  # not all masked
                yield f"  allows   {one_line(json_text(args))}"
        if self.rule.instead:
            yield f"  instead  {self.rule.instead}"

    def as_json(self) -> Json:
        return {
            "tool": self.tool,
            "cause": self.cause.value,
            "error": self.error,
            "failures": self.failures,
            "runs": self.runs,
            "rule": self.rule.name if self.rule else None,
            "condition": predicate_text(self.rule.condition) if self.rule else None,
            "instead": self.rule.instead if self.rule else "",
            "mode": self.rule.mode if self.rule else None,
            "confidence": round(self.confidence, 3) if self.rule else None,
            "successes": self.successes if self.rule else None,
            "failed": self.failed,
            "worked": self.worked,
            "still_allowed": self.still_allowed,
            "why_not": self.why_not,
        }


@dataclass(frozen=True)
class Learned:
    calls: int
    failures: int
    groups: list[Group]
    imports: str = ""  # a line that the rules' text needs before it

    @property
    def rules(self) -> list[Rule]:
        return [group.rule for group in self.groups if group.rule]

    @property
    def text(self) -> str:
        """The rules as the text of a `.scar` file."""
        sources = [group.source for group in self.groups if group.rule]
        return "\n".join([f"{self.imports}\n"] * bool(self.imports and sources) + sources)

    def entries(self) -> Iterator[list[str]]:
        """The report: every rule, the largest groups that have none, and a count of the rest."""
        without = [group for group in self.groups if not group.rule]
        for group in [*(group for group in self.groups if group.rule), *without[:_GROUPS_SHOWN]]:
            yield list(group.lines())
        if rest := without[_GROUPS_SHOWN:]:
            failures = counted(sum(group.failures for group in rest), "failure")
            yield [
                f"No rule: {failures} in {counted(len(rest), 'smaller group')}",
                "  `--json` lists them.",
            ]

    @property
    def report(self) -> str:
        return "\n\n".join(map("\n".join, self.entries()))

    def as_json(self) -> Json:
        return {
            "calls": self.calls,
            "failures": self.failures,
            "rules": [rule.name for rule in self.rules],
            "groups": [group.as_json() for group in self.groups],
            "text": self.text,
        }


def one_line(text: str, limit: int = _LONGEST_LINE) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def group_of(failures: Sequence[Failure]) -> Group:
    first = failures[0]
    shown = scrub_call(first.call)
    error = one_line((first.complaint if shown is first.call else read_error(shown)).text)
    times = max(1, sum(failure.times for failure in failures))
    return Group(first.call.tool, first.complaint.cause, error, times, runs_of(failures))


def contradicted(condition: Predicate, successes: int) -> str:
    blocked = counted(successes, "success", "successes")
    return f"`{predicate_text(condition)}` fits them, but also blocks at least {blocked}; see --bad"


def why_no_rule(failures: Sequence[Failure], worked: Container[str], settings: Settings) -> str:
    """`worked` has the `repr` of the arguments of successes."""
    first, runs = failures[0], runs_of(failures)
    cause = first.complaint.cause
    if cause in _NOT_THE_CALL:
        return _NOT_THE_CALL[cause]
    if cause is Cause.PERSON:
        return (
            "a person's no is steering, until the like is refused in three runs and never allowed"
        )
    if runs < settings.threshold:
        return f"it happened in {counted(runs, 'run')}, which is below the threshold"
    if 4 * sum(1 for one in failures if repr(one.call.args) in worked) >= len(failures):
        if runs == 1:
            return "the same call has also succeeded, and a cause in the run needs two failed runs"
        return "the same call has also succeeded, and nothing found in its run tells the two apart"
    if first.is_marked_bad:
        return "nothing in these calls sets them apart from the calls that worked"
    if cause in STATES:
        return (
            "it reads like the state of the system, and no test of the call or its run explains it"
        )
    if runs == 1 and cause not in POLICIES:
        return "it happened in one run, which is too little to tell its cause from chance"
    return "no condition that scarc can learn sets these calls apart from the successes well enough"
