"""Errors that are the user's to act on. The command line prints them without a traceback."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scarc.checker.diagnostic import Diagnostic
    from scarc.gate.verdict import Verdict


class ScarcError(Exception):
    """scarc refuses to go on."""

    exit_code = 1


class InputError(ScarcError):
    """A wrong call, or input that cannot be read."""

    exit_code = 2


class TrustError(ScarcError):
    """A bundle is missing, damaged, untrusted, or would lose a rule."""


class RuleError(ScarcError):
    """Rules hold a syntax or type error."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class Blocked(ScarcError):
    """A rule stopped a guarded function from running."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.message
