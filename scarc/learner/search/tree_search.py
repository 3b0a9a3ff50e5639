"""Monte Carlo tree search over conjunctions of candidate tests, and two baselines.

A node of the tree is a condition, and a move adds one test to it. Every condition that is met
on the way is scored with R = -w1·FPR - w2·FNR - w3·Len. The answer is the best one that blocks
no success and that the evidence supports.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from scarc.learner.candidates.candidate import Candidate
from scarc.learner.search.table import Table
from scarc.learner.settings import Settings

MAX_MOVES = 4
_EXPLORATION = 0.3
_ROLLOUT_TRIES = 3


class ScoredCondition(NamedTuple):
    """A scored condition."""

    parts: tuple[Candidate, ...]
    moves: frozenset[int]
    successes: int  # the sets of calls that it blocks
    failures: int
    bits: float  # what its tests cost, less what they explain
    reward: float
    ceiling: float  # no condition that extends it has a higher reward

    @property
    def is_whole(self) -> bool:
        return any(part.stands_alone for part in self.parts)

    @property
    def is_pointed_at(self) -> bool:
        """Whether the error names something that it tests."""
        return any(part.is_named for part in self.parts)


class SearchSpace:
    """One search: what may be tested, the failures to cover, and the best answer so far."""

    def __init__(
        self,
        table: Table,
        candidates: Sequence[Candidate],
        anchor: int,
        failures: int,
        is_supported: Callable[[ScoredCondition], bool],
        settings: Settings,
    ) -> None:
        """`anchor` is the row of the one among the `failures` that must be blocked."""
        self._table = table
        self._anchor = anchor
        self._failures = failures
        self._is_supported = is_supported
        self._weights = settings.weights
        self.left = settings.budget
        self.best: ScoredCondition | None = None
        self._to_beat = -math.inf
        self.candidates = sorted(candidates, key=lambda one: one.net_bits)
        self._clues = _explained(candidates)
        self._gains = [
            (move, one.bits - one.bonus)
            for move, one in enumerate(self.candidates)
            if one.bonus > one.bits
        ]
        self._scored: dict[frozenset[int], ScoredCondition] = {}
        self.root = ScoredCondition((), frozenset(), table.successes, failures, 0, -math.inf, 0)

    def extended(self, draft: ScoredCondition, move: int) -> ScoredCondition:
        moves = draft.moves | {move}
        if moves not in self._scored:
            self.left -= 1
            parts = {one.predicate: one for one in (*draft.parts, *self.candidates[move].lineage)}
            found = self._scored[moves] = self._score(tuple(parts.values()), moves)
            is_better = found.reward > self._to_beat
            if is_better and found.is_whole and not found.successes and self._is_supported(found):
                self.best, self._to_beat = found, found.reward + 1e-9
        return self._scored[moves]

    def moves(self, draft: ScoredCondition) -> Iterator[int]:
        """Cheapest first. Once no success is blocked, only a test that explains more can help."""
        if len(draft.moves) == MAX_MOVES:
            return
        is_finished = not draft.successes and draft.is_whole
        slots = {part.slot for part in draft.parts}
        for move, one in enumerate(self.candidates):
            if one.slot in slots or (is_finished and not one.bonus):
                continue
            if self._is_affordable(draft, one):
                yield move

    def is_promising(self, draft: ScoredCondition) -> bool:
        return draft.ceiling > self._to_beat

    def _is_affordable(self, draft: ScoredCondition, one: Candidate) -> bool:
        least = draft.ceiling - self._weights.length * max(0, one.bits - one.bonus)
        return least > self._to_beat

    def _score(self, parts: tuple[Candidate, ...], moves: frozenset[int]) -> ScoredCondition:
        table, weights = self._table, self._weights
        blocked = table.blocked(table.matches(part.predicate, part.needle) for part in parts)
        successes, failures = blocked & table.successes, blocked & self._failures
        if not failures >> self._anchor & 1:  # its tests hold for different elements of a list
            return ScoredCondition(parts, moves, successes, 0, math.inf, -math.inf, -math.inf)
        explained = sum(_explained(parts).values())
        unexplained = sum(self._clues.values()) - explained
        cost = sum(part.bits for part in parts)
        false_positives = successes.bit_count() / max(1, len(table.counts))
        false_negatives = 1 - failures.bit_count() / self._failures.bit_count()
        loss = weights.false_negatives * false_negatives + weights.length * (cost + unexplained)
        to_gain = min(unexplained, -sum(gain for move, gain in self._gains if move not in moves))
        reward = -weights.false_positives * false_positives - loss
        ceiling = weights.length * to_gain - loss
        return ScoredCondition(parts, moves, successes, failures, cost - explained, reward, ceiling)


def _explained(parts: Sequence[Candidate]) -> dict[str, float]:
    """A clue counts once, however many tests account for it."""
    clues: dict[str, float] = {}
    for part in parts:
        for clue, bonus in part.explains:
            clues[clue] = max(bonus, clues.get(clue, 0))
    return clues


class _Node:
    __slots__ = ("children", "draft", "total", "untried", "visits")

    def __init__(self, draft: ScoredCondition, problem: SearchSpace) -> None:
        self.draft = draft
        self.untried: Iterator[int] | None = problem.moves(draft)
        self.children: list[_Node] = []
        self.visits = 0
        self.total = 0.0

    def upper_bound(self, log_visits: float) -> float:
        return self.total / self.visits + _EXPLORATION * math.sqrt(log_visits / self.visits)


def mcts(problem: SearchSpace, random: Random) -> None:
    """UCT with progressive widening. It ends early once no branch can beat the best answer."""
    root = _Node(problem.root, problem)
    while problem.left > 0 and (root.untried or root.children):
        path = _descend(root, problem)
        if path:
            reward = _rollout(path[-1].draft, problem, random)
            for node in path:
                node.visits += 1
                node.total += reward


def _descend(root: _Node, problem: SearchSpace) -> list[_Node]:
    """Selection and expansion: the path to a new node, or none where a branch ran out."""
    path = [root]
    while True:
        node = path[-1]
        node.children = [child for child in node.children if problem.is_promising(child.draft)]
        if node.untried and len(node.children) <= 2 * math.sqrt(node.visits):
            for move in node.untried:
                draft = problem.extended(node.draft, move)
                if _is_progress(node.draft, draft):
                    node.children.append(_Node(draft, problem))
                    return [*path, node.children[-1]]
                if problem.left <= 0:
                    return []
            node.untried = None
        if not node.children:
            if node is not root:
                path[-2].children.remove(node)
            return []
        log_visits = math.log(node.visits)
        path.append(max(node.children, key=lambda child: child.upper_bound(log_visits)))


def _is_progress(before: ScoredCondition, after: ScoredCondition) -> bool:
    is_narrower = after.successes != before.successes or after.bits < before.bits
    return bool(after.failures) and (is_narrower or not before.is_whole)


def _rollout(draft: ScoredCondition, problem: SearchSpace, random: Random) -> float:
    """Adds random tests, cheap ones more often, until no success is blocked."""
    for _ in range(_ROLLOUT_TRIES):
        moves = list(problem.moves(draft)) if draft.successes and problem.left > 0 else []
        if not moves:
            break
        further = problem.extended(draft, moves[int(len(moves) * random.random() ** 2)])
        if _is_progress(draft, further):
            draft = further
    return draft.reward


def greedy(problem: SearchSpace, random: Random) -> None:
    """Takes the test with the best reward, and never goes back."""
    draft = problem.root
    while steps := [problem.extended(draft, m) for m in problem.moves(draft) if problem.left > 0]:
        useful = [step for step in steps if _is_progress(draft, step)]
        if not useful:
            return
        draft = max(useful, key=lambda step: step.reward)


def at_random(problem: SearchSpace, random: Random) -> None:
    for _ in range(problem.left):
        draft = problem.root
        while problem.left > 0 and (moves := list(problem.moves(draft))):
            draft = problem.extended(draft, random.choice(moves))


STRATEGIES = {"mcts": mcts, "greedy": greedy, "random": at_random}
