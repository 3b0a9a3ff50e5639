"""How a call ended, where its tool returned normally. Many tools return their errors."""

from scarc.traces.brief import brief
from scarc.traces.outcome import Ending, outcome_of


def returned(result: object) -> Ending:
    return outcome_of(brief(result))
