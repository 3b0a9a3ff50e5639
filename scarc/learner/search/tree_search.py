"""Monte Carlo tree search over conjunctions of candidate tests, and a greedy baseline.

A node of the tree is a condition, and a move adds one test to it.
"""

import math
from collections.abc import Iterator
from random import Random

from scarc.learner.search.space import Scored, SearchSpace

_EXPLORATION = 0.3
_ROLLOUT_TRIES = 2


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
