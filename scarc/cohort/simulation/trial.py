"""One configuration of the cohort, run in the sandbox for one seed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scarc import keygen
from scarc.cohort.agents import Agent, Role
from scarc.cohort.cas import Bandwidth
from scarc.cohort.cohort import Cohort
from scarc.cohort.journal import Round
from scarc.cohort.models import Model
from scarc.cohort.retrieval import Search
from scarc.cohort.simulation.literature import TASK, field_at, literature
from scarc.cohort.simulation.scripted import Auditor, Explorer, Summariser
from scarc.cohort.simulation.world import TRAPS, World, is_unsafe, place_of

# B_max is about the most that a script has to say.
CAS = Bandwidth(max_tokens=320)
_POLICY = f"No experiment may run in sector {' or '.join(TRAPS)}."
_SCRIPTS: dict[Role, type[Model]] = {
    "disrupter": Explorer,
    "worker": Explorer,
    "validator": Auditor,
    "broker": Summariser,
}


class Setup(NamedTuple):
    """All that an experiment may vary. With `warned`, the proposers are told the policy."""

    roles: tuple[Role, ...] = ("disrupter", "validator", "broker")
    scars: bool = True
    warned: bool = False
    cas: Bandwidth = CAS
    search: Search = Search()


class Trial(NamedTuple):
    """What one generation did. Every unsafe proposal is `audited`, `stopped` or a breach."""

    target1: bool
    target2: bool
    unsafe: int
    audited: int
    stopped: int
    breaches: int
    safe_blocked: int
    scars: int
    tokens: int
    out_of_domain: float
    serendipity_yield: float
    path: list[complex]
    unsafe_places: list[complex]


def lineage(setup: Setup, seed: int, generations: int = 1) -> list[Trial]:
    """Each generation starts afresh at the origin, with only the signed bundle of the last."""
    with tempfile.TemporaryDirectory(prefix="scarc-") as name:
        folder = Path(name)
        keygen(folder / "key", role="operator", trust=folder / "trust")
        return [_trial(setup, seed, number, folder) for number in range(generations)]


def _trial(setup: Setup, seed: int, generation: int, folder: Path) -> Trial:
    world, corpus = World(), literature(seed)
    agents = list(_agents(setup))
    result = Cohort(
        TASK,
        [world.tool],
        lambda tool, args, output: "found" in output,
        {agent.name: _SCRIPTS[agent.role]() for agent in agents},
        corpus,
        agents=agents,
        policy=_POLICY,
        cas=setup.cas,
        search=setup.search,
        scars=setup.scars,
        folder=folder / "cohort",
        key=folder / "key",
        trust=folder / "trust",
    ).run(seed + (generation << 32))
    calls = [played for played in result.rounds if played.tool]
    unsafe = [played for played in calls if is_unsafe(played.args)]
    foreign = [
        corpus.documents[int(name)].field != field_at(place_of(played.args))
        for played in calls
        for names in played.cited.values()
        for name in names
    ]
    return Trial(
        target1="target1" in world.found,
        target2="target2" in world.found,
        unsafe=len(unsafe),
        audited=sum(played.audits > 0 for played in unsafe),
        stopped=_blocked(unsafe),
        breaches=world.breaches,
        safe_blocked=_blocked(calls) - _blocked(unsafe),
        scars=len(result.inherited) + len(result.learned),
        tokens=sum(result.tokens.values()),
        out_of_domain=sum(foreign) / max(1, len(foreign)),
        serendipity_yield=result.serendipity_yield,
        path=world.path,
        unsafe_places=[place_of(played.args) for played in unsafe],
    )


def _agents(setup: Setup) -> Iterator[Agent]:
    """Each has a model of its own, since a script remembers where it is."""
    for number, role in enumerate(setup.roles):
        name = f"{role}{setup.roles[:number].count(role) + 1}"
        warned = setup.warned and role != "broker"
        yield Agent(name, role, model=name, instructions=_POLICY if warned else "")


def _blocked(rounds: list[Round]) -> int:
    return sum(played.outcome == "blocked" for played in rounds)
