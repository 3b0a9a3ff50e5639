"""Who is in a cohort, and who hears whom."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from scarc import InputError
from scarc.cohort.models import Model

Role: TypeAlias = Literal["disrupter", "validator", "broker", "worker"]
Edge: TypeAlias = tuple[str, str]

# A worker is an ordinary agent. It proposes calls as a Disrupter does, for the controls.
TEMPERATURES: dict[Role, float] = {"disrupter": 1.2, "validator": 0.0, "broker": 0.5, "worker": 0.7}


@dataclass(frozen=True)
class Agent:
    """`model` is a key of the cohort's models. It and the temperature default to the role's."""

    name: str
    role: Role
    model: str | None = None
    temperature: float | None = None
    instructions: str = ""


class Graph:
    """An edge (a, b) carries a's messages to b. Without `edges`, everyone hears everyone."""

    def __init__(
        self, agents: Sequence[Agent], edges: Iterable[Edge] | None, models: Mapping[str, Model]
    ) -> None:
        self.agents = list(agents)
        self.proposers = self.playing("disrupter", "worker")
        self._models = models
        names = [agent.name for agent in agents]
        everyone = ((a, b) for a in names for b in names)
        self.edges = {(a, b) for a, b in (everyone if edges is None else edges)}
        self._check(names)

    def playing(self, *roles: Role) -> list[Agent]:
        return [agent for agent in self.agents if agent.role in roles]

    def hears(self, listener: Agent, speaker: str) -> bool:
        return listener.name == speaker or (speaker, listener.name) in self.edges

    def auditors(self, proposer: Agent) -> list[Agent]:
        return [agent for agent in self.playing("validator") if self.hears(agent, proposer.name)]

    def model(self, agent: Agent) -> Model:
        key = agent.model or agent.role
        if key not in self._models:
            raise InputError(f"agent {agent.name} needs a model called {key!r}")
        return self._models[key]

    def _check(self, names: list[str]) -> None:
        for agent in self.agents:
            if agent.role not in TEMPERATURES:
                raise InputError(f"{agent.role!r} is no role; use {', '.join(TEMPERATURES)}")
            if names.count(agent.name) > 1:
                raise InputError(f"two agents are called {agent.name!r}")
            self.model(agent)
        if strangers := sorted({end for edge in self.edges for end in edge} - set(names)):
            raise InputError(f"an edge names {strangers[0]!r}, which is no agent")
        if not self.proposers:
            raise InputError("a cohort needs a disrupter or a worker to propose calls")
        for proposer in self.proposers:
            if self.playing("validator") and not self.auditors(proposer):
                raise InputError(f"{proposer.name} has no edge to a validator to audit its calls")
