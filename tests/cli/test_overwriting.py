"""No command destroys a file that was named as its output by mistake."""

import os

import pytest
from click.testing import CliRunner

from scarc import InputError
from scarc.cli.group import scarc as program
from scarc.files import write_atomically
from tests.trust.world import rule

LOG = '{"tool": "t", "args": {"x": "z"}, "status": "refused", "error": "x is not allowed"}\n'
VICTIMS = ["mine.scar", "scars.bundle", "index.html", "admin", "trust"]
COMMANDS = {
    "consolidate scars -o": "",
    "sign --key admin -o": "scars.bundle",
    "keygen -o": "",
    "replay log.jsonl --html": "",
    "compile log.jsonl -o": "mine.scar",
    "never reboot -o": "mine.scar",
    "fmt": "mine.scar",
    "init claude --key admin --record": "",
    "hook install claude --record": "",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_of_another_kind_is_left_as_it_was(world, project, command):
    world.sign(rule("a"))
    (project / "log.jsonl").write_text(LOG)
    (project / "mine.scar").write_text(rule("mine"))
    (project / "index.html").write_text("<title>My shop</title>")
    for victim in set(VICTIMS) - {COMMANDS[command]}:
        before = (project / victim).read_bytes()
        result = CliRunner().invoke(program, [*command.split(), victim])
        assert isinstance(result.exception, SystemExit), (victim, result.output)
        assert victim in result.output
        assert (project / victim).read_bytes() == before


def test_a_pipe_or_device_is_not_replaced(project):
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="not a regular file"):
        write_atomically(project / "pipe", "text")
