"""A node that is added to the model must fail mypy in each stage that has no case for it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "scarc"
STAGES = ["rules/codec.py", "rules/notation.py", "rules/model.py", "gate/needs.py"]
OTHERS = {
    "Predicate": ["rules/evaluator.py", "rules/wording.py", "prover/proof/formula.py"],
    "Root": ["rules/formula.py", "rules/relations.py", "prover/proof/cells.py"],
    "Operand": ["rules/comparison.py", "prover/proof/formula.py"],
}


@pytest.mark.full
def test_a_new_node_is_reported_wherever_it_is_not_handled(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "scarc", ignore=shutil.ignore_patterns("__pycache__"))
    model = tmp_path / "scarc" / "rules" / "model.py"
    for union in OTHERS:
        alias, novel = f"\n{union}: TypeAlias = ", f"Novel{union}"
        before, after = model.read_text().split(alias)
        model.write_text(
            f"{before}\nclass {novel}(NamedTuple):\n    size: bytes\n\n{alias}{novel} | {after}"
        )
    files = {union: {f"scarc/{name}" for name in STAGES + OTHERS[union]} for union in OTHERS}
    command = [sys.executable, "-m", "mypy", "--strict", *set().union(*files.values())]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    unhandled = [line for line in said.splitlines() if "assert_never" in line]
    for union, expected in files.items():
        assert {line.partition(":")[0] for line in unhandled if f"Novel{union}" in line} >= expected
