"""Communication Allocation Scores (Eq. 2 to 4): credit, and the token limit that it buys."""

import math
import random
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

from scarc import InputError
from scarc.cohort.agents import Agent, Role

Strategy: TypeAlias = Literal["softmax", "linear", "random", "none", "adaptive"]

LEAST_CREDIT = 0.01
_ENTROPY_ROUNDS = 10
_ADAPTIVE_WEIGHTS = 0.6, 0.9  # the range of the paper's sweep


class Reward(NamedTuple):
    discovery: float = 0
    safety: float = 0
    retrieval: float = 0


_OWN_PART: dict[Role, int] = {"disrupter": 0, "worker": 0, "validator": 1, "broker": 2}


@dataclass(frozen=True)
class Bandwidth:
    """`max_tokens` is B_max and `floor` is B_min / B_max. `weight` is on a role's own reward."""

    strategy: Strategy = "softmax"
    max_tokens: int = 2048
    floor: float = 0.1
    tau: float = 0.5
    alpha: float = 1.0
    beta: float = 1.0
    weight: float = 0.8

    def __post_init__(self) -> None:
        if self.strategy not in get_args(Strategy):
            raise InputError(f"the CAS strategy is one of {', '.join(get_args(Strategy))}")
        if not all(0 < n < math.inf for n in (self.max_tokens, self.tau, self.alpha, self.beta)):
            raise InputError("max_tokens, tau, alpha and beta of CAS must be above 0")
        if not (0 <= self.floor <= 1 and 0 <= self.weight <= 1):
            raise InputError("floor and weight of CAS must be from 0 to 1")


class Credits:
    """Each agent's credit through one run."""

    def __init__(self, agents: Sequence[Agent], settings: Bandwidth) -> None:
        self._agents = agents
        self._settings = settings
        self._outcomes: deque[str] = deque(maxlen=_ENTROPY_ROUNDS)
        self.credit = {agent.name: 1.0 for agent in agents}

    def limits(self, seed: int) -> dict[str, int]:
        """Eq. 4: the most tokens that each agent may write in one reply."""
        most, strategy = self._settings.max_tokens, self._settings.strategy
        if strategy == "none":
            return dict.fromkeys(self.credit, most)
        least = self._settings.floor * most
        claims = self._claims(seed)
        total = sum(claims)
        return {
            name: max(1, round(least + (most - least) * claim / total))
            for name, claim in zip(self.credit, claims, strict=True)
        }

    def settle(
        self, outcome: str, rewards: Mapping[str, Reward], tokens: Mapping[str, int]
    ) -> None:
        """Eq. 2 and 3. An agent's cost is its share of the round's tokens, whatever the model."""
        self._outcomes.append(outcome)
        own, spent = self._own_weight(), max(1, sum(tokens.values()))
        for agent in self._agents:
            parts = rewards.get(agent.name, Reward())
            mine = parts[_OWN_PART[agent.role]]
            reward = own * mine + (1 - own) / 2 * (sum(parts) - mine)
            cost = tokens.get(agent.name, 0) / spent
            change = self._settings.alpha * reward - self._settings.beta * cost
            self.credit[agent.name] = max(LEAST_CREDIT, self.credit[agent.name] + change)

    def _claims(self, seed: int) -> list[float]:
        credits = list(self.credit.values())
        if self._settings.strategy == "linear":
            return credits
        if self._settings.strategy == "random":
            dice = random.Random(seed)
            return [dice.expovariate(1) for _ in credits]  # every split is equally likely
        top = max(credits)
        return [math.exp((credit - top) / self._settings.tau) for credit in credits]

    def _own_weight(self) -> float:
        """Adaptive: roles specialise while rounds all end alike, and share while they vary."""
        if self._settings.strategy != "adaptive":
            return self._settings.weight
        shares = [count / len(self._outcomes) for count in Counter(self._outcomes).values()]
        bits = -sum(share * math.log2(share) for share in shares)
        low, high = _ADAPTIVE_WEIGHTS
        return high - (high - low) * min(1.0, bits)
