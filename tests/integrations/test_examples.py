import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/integrations"


def output_of(example):
    done = subprocess.run([sys.executable, example], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("with_*.py")), ids=lambda path: path.stem)
def test_each_frameworks_example_is_blocked(example):
    assert "A dropped table cannot be brought back." in output_of(example)


def test_the_whole_loop():
    before, after = output_of(EXAMPLES / "whole_loop.py").split("The same proxy")
    assert "DROP TABLE users\n  -> Error executing tool run_sql: not authorized" in before
    assert "table if exists carts\n  -> Blocked by scarc" in after
    assert "select count(*) from carts\n  -> [(0,)]" in after
