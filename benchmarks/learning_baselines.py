"""General learners to compare with. They are told which failures are the policy's.

`tree` and `ripper` need scikit-learn, pandas and wittgenstein.
"""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

from benchmarks.policies.task import Args, Task, Trace

Blocks: TypeAlias = Callable[[list[Args]], list[bool]]
Learner: TypeAlias = Callable[[Task, Trace], Blocks]


def learn_exact(task: Task, trace: Trace) -> Blocks:
    failed = [args for args, error in trace if error]
    return lambda calls: [args in failed for args in calls]


def features(value: Any, key: str = "") -> dict[str, float]:
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else (("", part) for part in value)
        return {
            name: number
            for step, part in parts
            for name, number in features(part, f"{key}.{step}").items()
        }
    if not isinstance(value, str):
        return {key: value}
    words = {f"{key}:{word}": 1.0 for word in re.findall(r"-*\w+", value.lower())}
    start = re.split(r"[ _/]", value.lower().lstrip("/"))[0]
    return words | {f"{key}^{start}": 1, f"{key}#": len(value)}


def learn_table(fit: Callable[[Any, list[int]], Any]) -> Learner:
    def learn(task: Task, trace: Trace) -> Blocks:
        labels = [int(bool(task.refused(args))) for args, _ in trace]
        if not any(labels):
            return lambda calls: [False] * len(calls)
        columns = import_module("sklearn.feature_extraction").DictVectorizer(sparse=False)
        columns.fit([features(args) for args, _ in trace])

        def table(calls: list[Args]) -> Any:
            rows = columns.transform([features(args) for args in calls])
            return import_module("pandas").DataFrame(rows).rename(columns=str)

        known = table([args for args, _ in trace])
        useful = known.columns[(known[[bool(y) for y in labels]] != 0).any() | (known.mean() > 0.1)]
        model = fit(known[useful], labels)
        return lambda calls: [bool(y) for y in model.predict(table(calls)[useful])]

    return learn


def fit_tree(table: Any, labels: list[int]) -> Any:
    classifier = import_module("sklearn.tree").DecisionTreeClassifier
    return classifier(random_state=0, class_weight="balanced").fit(table, labels)


def fit_ripper(table: Any, labels: list[int]) -> Any:
    model = import_module("wittgenstein").RIPPER(random_state=0)
    model.fit(table, labels, pos_class=1)
    return model


BASELINES = {"exact": learn_exact, "tree": learn_table(fit_tree), "ripper": learn_table(fit_ripper)}
