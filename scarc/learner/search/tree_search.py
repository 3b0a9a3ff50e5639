"""Monte Carlo tree search over conjunctions of candidate tests, and a greedy baseline.

A node of the tree is a condition, and a move adds one test to it. The reward
R = -w1·FPR - w2·FNR - w3·Len steers the search. The conditions that it meets and that block no
success are its answers, ranked by their posterior.
"""

import math
from collections.abc import Container, Iterator, Sequence
from random import Random
from typing import NamedTuple

from scarc.learner.candidates.candidate import Candidate, Pool
from scarc.learner.candidates.table import Rows
from scarc.learner.search import score
from scarc.learner.settings import Settings
from scarc.learner.weights import WEIGHTS, bits_of

MAX_MOVES = 3
_EXPLORATION = 0.3
_ROLLOUT_TRIES = 2
_FEWEST_SPARED = 15
_HOPELESS = -3.0  # bits, below which no condition is even a warning


class Scored(NamedTuple):
    """A condition, with the rows that it blocks."""

    parts: tuple[Candidate, ...]
    moves: frozenset[int]
    successes: Rows
    failures: Rows
    runs: int
    posterior: score.Posterior
    rank: float  # its odds over chance, less what it leaves unexplained
    reward: float
    ceiling: float  # no condition that extends it has a higher rank


class SearchSpace:
    """One search: what may be tested, the failures to explain, and the answers so far."""

    def __init__(
        self,
        pool: Pool,
        failures: Rows,
        runs: Sequence[str],
        settings: Settings,
        refuted: Container[frozenset[object]] = (),
        floor: float = _HOPELESS,
    ) -> None:
        """`runs` has each failure's run. Conditions that rank below `floor` are of no use."""
        self.pool, self._runs, self._refuted = pool, runs, refuted
        self._failures, self._weights, self._margin = failures, settings.weights, settings.margin
        self._calls = [repr(one.call.args) for one in pool.failures.calls]
        self._draws: dict[Rows, tuple[int, int]] = {}
        self._wording = score.wording(pool.causes)
        self._floor, self._to_beat = floor, floor - self._margin
        self.in_tree: set[frozenset[Candidate]] = set()
        self.left = settings.budget
        self.answers: list[Scored] = []
        self._scored: dict[frozenset[Candidate], Scored] = {}
        self._gains: dict[str, float] = {}
        self.root = Scored(
            (), frozenset(), pool.successes.rows, failures, 0, score.Posterior(0, 0), 0, 0, math.inf
        )
        hopes = {one: self._hope(one) for one in pool.found.values()}
        for one, hope in hopes.items():
            for clue in (*one.clue_bits, one.fit) if hope > 0 else ():
                self._gains[clue] = max(hope, self._gains.get(clue, 0))
        # Where the wording is against a rule, only a test that fits it can begin one.
        most = self._wording + score.recurrence(self.draws(failures)[0])
        is_hopeful = any(most + WEIGHTS.get(one.fit, 0) > floor for one in hopes)
        singles = [self._score(one.lineage, frozenset()) for one in hopes if is_hopeful]
        self._fit_needed = floor - most
        singles = [one for one in singles if one.ceiling > self._to_beat]
        singles.sort(key=lambda one: (bool(one.successes), -one.rank))
        self.singles = singles
        self.candidates = [one.parts[-1] for one in singles]
        self._hopes = [hopes[one] for one in self.candidates]

    @staticmethod
    def _hope(one: Candidate) -> float:
        """The most that adding a test can gain."""
        return one.bits + sum(one.clue_bits.values()) + WEIGHTS.get(one.fit, 0)

    def extended(self, condition: Scored, move: int) -> Scored:
        moves = condition.moves | {move}
        parts = tuple(dict.fromkeys((*condition.parts, *self.candidates[move].lineage)))
        if (key := frozenset(parts)) not in self._scored:
            self.left -= 1
            found = self._scored[key] = self._score(parts, moves)
            is_answer = found.failures and not found.successes and found.rank > self._to_beat
            is_answer = is_answer and found.posterior.over_state > self._floor
            if is_answer and frozenset(part.predicate for part in parts) not in self._refuted:
                self.answers.append(found)
                self._to_beat = max(self._to_beat, found.rank - self._margin)
        return self._scored[key]

    def moves(self, condition: Scored) -> Iterator[int]:
        """The likeliest first. Once no success is blocked, only a test that explains more helps."""
        if len(condition.moves) >= MAX_MOVES:
            return
        for move, one in enumerate(self.candidates):
            if (not condition.parts and WEIGHTS.get(one.fit, 0) > self._fit_needed) or (
                condition.parts
                and condition.ceiling + min(0, self._hopes[move]) > self._to_beat
                and (condition.successes & ~one.successes or one.clues)
                and one.failures & condition.failures & self.pool.anchor_rows
                and not any(_overlap(one, part) for part in condition.parts)
            ):
                yield move

    def is_promising(self, condition: Scored) -> bool:
        return condition.ceiling > self._to_beat

    def draws(self, failures: Rows) -> tuple[int, int]:
        """The runs, and the draws: one a run, and at most two for one and the same call."""
        if failures not in self._draws:
            numbers = list(self.pool.failures.numbers(failures))
            runs = len({self._runs[n] for n in numbers})
            self._draws[failures] = runs, min(runs, 2 * len({self._calls[n] for n in numbers}))
        return self._draws[failures]

    def _is_idle(self, parts: Sequence[Candidate]) -> bool:
        """Whether the tests of the run spare too few successes that the others would block."""
        spared = self.root.successes
        for part in parts:
            spared &= spared if part.place.fact else part.successes
        return self.pool.successes.count(spared) < _FEWEST_SPARED

    def _score(self, parts: tuple[Candidate, ...], moves: frozenset[int]) -> Scored:
        pool, successes, failures = self.pool, self.root.successes, self._failures
        for part in parts:
            successes, failures = successes & part.successes, failures & part.failures
        runs, draws = self.draws(failures)
        # A rule that reads the run blocks every call outside one, so one failure is too little.
        reads_run = any(part.place.fact for part in parts)
        if not failures & pool.anchor_rows or (reads_run and (runs < 2 or self._is_idle(parts))):
            return self.root._replace(parts=parts, failures=0, reward=-9, ceiling=-math.inf)
        length, fit = -bits_of(score.features_of(parts)), score.best_fit(parts)
        total = len(pool.successes.calls)
        found = score.evidence(draws, self.draws(self._failures)[1], total)
        recurrence = score.recurrence(runs / max(part.values for part in parts))
        posterior = score.Posterior(
            self._wording - length + found, self._wording + WEIGHTS.get(fit, 0) + recurrence
        )
        false_positives = pool.successes.count(successes) / max(1, total)
        false_negatives = 1 - pool.failures.count(failures) / pool.failures.count(self._failures)
        rank = posterior.over_chance + WEIGHTS["left.unexplained"] * false_negatives
        w1, w2, w3 = self._weights
        reward = -w1 * false_positives - w2 * false_negatives - w3 * length
        claimed = {fit, *(clue for part in parts for clue in part.clues)}
        gains = sorted(gain for clue, gain in self._gains.items() if clue not in claimed)
        ceiling = rank + sum(gains[-2:]) - bits_of(f for part in parts for f in part.alone)
        return Scored(parts, moves, successes, failures, runs, posterior, rank, reward, ceiling)


def _overlap(one: Candidate, other: Candidate) -> bool:
    """Whether two tests would say the same thing twice."""
    is_list = one.place.kind in ("shell.flags", "sql.tables", "sql.columns")
    if one.place.kind == other.place.kind == "shell.program":
        return True
    return one is other or (not is_list and one.place.column == other.place.column)


class _Node:
    __slots__ = ("children", "condition", "total", "untried", "visits")

    def __init__(self, condition: Scored, space: SearchSpace) -> None:
        self.condition = condition
        self.untried: Iterator[int] | None = space.moves(condition)
        self.children: list[_Node] = []
        self.visits = 0
        self.total = 0.0

    def upper_bound(self, log_visits: float) -> float:
        return self.total / self.visits + _EXPLORATION * math.sqrt(log_visits / self.visits)


def mcts(space: SearchSpace, random: Random) -> None:
    """UCT with progressive widening. It ends early once no branch can beat the best answer."""
    root = _Node(space.root, space)
    while space.left > 0 and (root.untried or root.children):
        path = _descend(root, space)
        if path:
            reward = _rollout(path[-1].condition, space, random)
            for node in path:
                node.visits += 1
                node.total += reward


def _descend(root: _Node, space: SearchSpace) -> list[_Node]:
    """Selection and expansion: the path to a new node, or none where a branch ran out."""
    path = [root]
    while True:
        node = path[-1]
        node.children = [child for child in node.children if space.is_promising(child.condition)]
        if node.untried and len(node.children) <= 2 * math.sqrt(node.visits):
            for move in node.untried:
                condition = space.extended(node.condition, move)
                tests = frozenset(condition.parts)
                if tests not in space.in_tree and _is_progress(node.condition, condition):
                    space.in_tree.add(tests)
                    node.children.append(_Node(condition, space))
                    return [*path, node.children[-1]]
                if space.left <= 0:
                    return []
            node.untried = None
        if not node.children:
            if node is not root:
                path[-2].children.remove(node)
            return []
        log_visits = math.log(node.visits)
        path.append(max(node.children, key=lambda child: child.upper_bound(log_visits)))


def _is_progress(before: Scored, after: Scored) -> bool:
    is_better = after.successes != before.successes or after.rank > before.rank
    return bool(after.failures) and (is_better or not before.parts)


def _rollout(condition: Scored, space: SearchSpace, random: Random) -> float:
    """Adds random tests, likely ones more often, until no success is blocked."""
    for _ in range(_ROLLOUT_TRIES):
        moves = list(space.moves(condition)) if condition.successes and space.left > 0 else []
        if not moves:
            break
        further = space.extended(condition, moves[int(len(moves) * random.random() ** 2)])
        if _is_progress(condition, further):
            condition = further
    return condition.reward


def greedy(space: SearchSpace, random: Random) -> None:
    """Takes the test with the best reward, and never goes back."""
    condition = space.root
    while steps := [space.extended(condition, m) for m in space.moves(condition) if space.left > 0]:
        useful = [step for step in steps if _is_progress(condition, step)]
        if not useful:
            return
        condition = max(useful, key=lambda step: step.reward)


STRATEGIES = {"mcts": mcts, "greedy": greedy}
