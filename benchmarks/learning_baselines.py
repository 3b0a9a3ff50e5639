"""A decision tree to compare with, which is told which failures are the policy's.

It needs scikit-learn.
"""

import re
from collections.abc import Sequence
from importlib import import_module

from scarc.rules.values import Json


def features(value: Json, key: str = "") -> dict[str, float]:
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else (("", part) for part in value)
        return {
            name: number
            for step, part in parts
            for name, number in features(part, f"{key}.{step}").items()
        }
    if not isinstance(value, str):
        return {} if value is None else {key: value}
    words = {f"{key}:{word}": 1.0 for word in re.findall(r"-*\w+", value.lower())}
    start = re.split(r"[ _/]", value.lower().lstrip("/"))[0]
    return words | {f"{key}^{start}": 1, f"{key}#": len(value)}


def tree_blocks(seen: Sequence[Json], labels: Sequence[bool], unseen: Sequence[Json]) -> list[bool]:
    columns = import_module("sklearn.feature_extraction").DictVectorizer(sparse=False)
    tree = import_module("sklearn.tree").DecisionTreeClassifier(
        random_state=0, class_weight="balanced"
    )
    tree.fit(columns.fit_transform(list(map(features, seen))), labels)
    return list(map(bool, tree.predict(columns.transform(list(map(features, unseen))))))
