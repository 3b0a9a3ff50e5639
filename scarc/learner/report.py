"""What was learned, and what became of each group of failures."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from scarc.learner.failures.causes import Cause
from scarc.rules.model import Rule
from scarc.rules.notation import json_text, predicate_text
from scarc.rules.values import Json
from scarc.syntax.printer import Example
from scarc.terminal import counted

WHY_NOT = {
    Cause.TRANSIENT: "a timeout, a rate limit or an outage is not the call's fault",
    Cause.RED: "a test, build or check reported on the code, and the call itself was sound",
    Cause.STATE: "it depends on the state of the system, and not on the call",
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
        yield f"  blocks   {predicate_text(self.rule.condition)}"
        for args in self.still_allowed:
            text = json_text(args)
            yield f"  allows   {text if len(text) < 160 else text[:159] + '…'}"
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

    @property
    def report(self) -> str:
        return "\n\n".join("\n".join(group.lines()) for group in self.groups)

    def as_json(self) -> Json:
        return {
            "calls": self.calls,
            "failures": self.failures,
            "rules": [rule.name for rule in self.rules],
            "groups": [group.as_json() for group in self.groups],
            "text": self.text,
        }
