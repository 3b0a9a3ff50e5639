"""What a user may set about learning."""

import math
from typing import Literal, NamedTuple, TypeAlias

from scarc.errors import InputError
from scarc.rules.model import MODES, Mode

Strategy: TypeAlias = Literal["mcts", "greedy"]


class Weights(NamedTuple):
    """Of the reward R = -w1·FPR - w2·FNR - w3·Len, where Len is in bits."""

    false_positives: float = 2.0
    false_negatives: float = 1.0
    length: float = 0.04


class Settings(NamedTuple):
    seed: int = 0
    weights: Weights = Weights()
    threshold: float = 1.0  # the runs in which a rule's failures must have occurred
    budget: int = 600  # conditions that one search may score
    mode: Mode = "block"  # the strongest that a rule may get
    strategy: Strategy = "mcts"
    margin: float = 1.0  # in bits: a condition this near to the best is its rival
    is_certain: bool = False  # the user has asked for a rule, so only its form is in question

    def checked(self) -> "Settings":
        if not all(0 <= weight < math.inf for weight in self.weights):
            raise InputError("each weight must be a number, 0 or more")
        if not 0 < self.threshold < math.inf:
            raise InputError("the threshold must be a number above 0")
        if self.budget < 1:
            raise InputError("the budget must be 1 or more")
        if self.mode not in MODES:
            raise InputError(f"the mode must be one of {', '.join(MODES)}")
        return self


DEFAULT = Settings()
