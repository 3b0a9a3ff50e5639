"""Whether the evidence makes a rule block, ask or warn, or makes no rule."""

from collections.abc import Sequence

from scarc.learner.failures.causes import MISTAKES, POLICIES, Cause
from scarc.learner.failures.evidence import Failure
from scarc.learner.failures.groups import runs_of
from scarc.learner.search import score
from scarc.learner.search.fitting import Fit
from scarc.learner.settings import Settings
from scarc.rules.model import Mode

_RUNS_OF_A_HABIT = 3  # in which a person said no, or one name was missing
_LASTING = POLICIES | MISTAKES | {Cause.UNEXPLAINED}  # of which one failure may be proof
_TIES = ("fits.", "named.value", "named.key")  # the features that tie a rule to its error


def is_hopeless(group: Sequence[Failure], settings: Settings) -> bool:
    causes, runs = group[0].complaint.causes, runs_of(group)
    return _mode(causes, score.most_confidence(causes, runs), runs, settings) is None


def _mode(causes: Sequence[Cause], confidence: float, runs: int, settings: Settings) -> Mode | None:
    if runs < settings.threshold:
        return None
    if Cause.PERSON in causes:
        return "ask" if confidence >= score.BLOCKS_FROM and runs >= _RUNS_OF_A_HABIT else None
    if confidence >= score.BLOCKS_FROM and (runs > 1 or _LASTING.intersection(causes)):
        return "block"
    is_worth_telling = runs > 1 or {*causes} <= {Cause.DENIED, Cause.REFUSED}
    return "warn" if confidence >= score.WARNS_FROM and is_worth_telling else None


def mode_of(fit: Fit, causes: Sequence[Cause], settings: Settings) -> Mode | None:
    posterior = fit.posterior
    features = {name for name, amount in posterior.over_chance if amount}
    if fit.runs == 1 and Cause.UNEXPLAINED in causes and "fits.named" not in features:
        return None  # nothing ties the one error to the rule
    mode = _mode(causes, posterior.confidence, fit.runs, settings)
    if mode == "block" and Cause.MISSING in causes[:1] and "fits.state" not in features:
        mode = "warn"  # what is missing today may be made tomorrow
    # A warning may be unsure that the cause will last, but not of what it is.
    is_told = causes[0] in POLICIES or any(name.startswith(_TIES) for name in features)
    is_sure = score.likelihood([posterior.over_chance, posterior.over_wider]) >= score.BLOCKS_FROM
    return mode if mode != "warn" or (is_told and is_sure) else None


def is_habit(failure: Failure, failures: Sequence[Failure]) -> bool:
    """To ask for one missing thing in run after run is no chance, however short the log is."""
    if failure.complaint.causes != (Cause.MISSING,):
        return False
    same = [one for one in failures if one.call.args == failure.call.args]
    return runs_of(same) >= _RUNS_OF_A_HABIT
