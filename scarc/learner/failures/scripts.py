"""Which calls only run a check."""

from scarc.learner.candidates import priors
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json, Outcome, Undecided
from scarc.rules.views.shell.reader import UNREADABLE, read_script, read_words


def is_about(outcome: Outcome) -> bool:
    """Whether a rule matches a failure, other than by a stray word of an unreadable script."""
    return outcome.why != UNREADABLE.why if isinstance(outcome, Undecided) else outcome


def runs_a_check(tool: str, script: Json) -> bool:
    """Tests, builds, linters and comparisons fail when they have something to report."""
    if script is None:
        return priors.CHECK_WORD.search(tool) is not None
    try:
        commands = read_script(script) if isinstance(script, str) else read_words(script)
    except LimitExceeded:
        return False
    for command in commands:
        program, operands = command["program"] or "", command["operands"]
        if not isinstance(operands, list):
            return False
        if program in priors.REPORTERS and not command["upstream"]:
            return True
        words = [program, *operands[: 2 if program in priors.LAUNCHERS else 1]]
        if program not in priors.EVERYDAY_PROGRAMS - priors.LAUNCHERS and any(
            word in priors.REPORTERS or (priors.CHECK_WORD.search(word) and "://" not in word)
            for word in words
        ):
            return True
    return False
