import subprocess
import sys

from tests.conftest import ROOT


def test_the_demo_stops_a_new_variant_and_lets_its_look_alike_through(project):
    command = [sys.executable, ROOT / "examples" / "demo.py"]
    output = subprocess.check_output(command, encoding="utf-8")
    assert "drop table if exists orders\n      -> Blocked by scarc" in output
    assert "note = 'DROP TABLE users'\n      -> ok" in output
    assert "1 reached the database" in output
    assert list(project.iterdir()) == []
