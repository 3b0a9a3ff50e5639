"""A node that is added to the model must fail mypy in each stage that has no case for it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "scarc"
STAGES = [
    "rules/codec.py",
    "rules/notation.py",
    "rules/model.py",
    "gate/needs.py",
    "prover/proof/formula.py",
]


@pytest.mark.full
@pytest.mark.parametrize(
    ("union", "others"),
    [
        ("Predicate", ["rules/evaluator.py", "rules/wording.py"]),
        ("Root", ["rules/formula.py", "rules/relations.py"]),
        ("Operand", ["rules/comparison.py"]),
    ],
)
def test_a_new_node_is_reported_wherever_it_is_not_handled(
    union, others, tmp_path, tmp_path_factory
):
    shutil.copytree(SOURCE, tmp_path / "scarc", ignore=shutil.ignore_patterns("__pycache__"))
    model = tmp_path / "scarc" / "rules" / "model.py"
    alias = f"\n{union}: TypeAlias = "
    before, after = model.read_text().split(alias)
    model.write_text(
        f"{before}\nclass Novel(NamedTuple):\n    size: bytes\n\n{alias}Novel | {after}"
    )
    files = [f"scarc/{name}" for name in STAGES + others]
    cache = tmp_path_factory.getbasetemp() / "mypy"
    command = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={cache}", *files]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    unhandled = {line.partition(":")[0] for line in said.splitlines() if "assert_never" in line}
    assert unhandled >= set(files)
