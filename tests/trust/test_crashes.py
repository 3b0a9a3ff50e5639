"""Writers that are killed, run out of space, or meet one another."""

import errno
import os
import resource
import signal
import subprocess
import sys
from itertools import count

import pytest

from scarc import InputError
from tests.trust.world import rule

# Kills itself before its Nth call that opens, locks, links, renames or removes a file.
DYING = """
import os, signal, sys
from scarc.signing.revoke import *
from tests.trust.world import *
import scarc.signing.source_entries, scarc.signing.sign

def die_at(step):
    def hook(event, args, seen=[]):
        is_ours = event != "open" or not str(args[0]).endswith((".py", ".pyc", ".lark"))
        if is_ours and event.startswith(("open", "os.", "fcntl.")):
            seen.append(event)
            if len(seen) == step:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

admin = load_signer("admin")
request = Authority(Path("scars.bundle"), admin, read_keyring(), "why", lambda entries: True)
for line in sys.stdin:
    if not os.fork():
        die_at(int(line))
        eval(sys.argv[1])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("action", "after"),
    [
        ("scarc.sign(key=admin)", ["a", "b", "c"]),
        ("revoke('a', request)", ["b"]),
        ("rollback(1, request)", ["a"]),
    ],
)
def test_a_writer_killed_at_any_step_leaves_the_old_or_the_new(world, request, action, after):
    world.sign(rule("a"))
    world.sign(rule("a"), rule("b"))
    old_source, old_bundle = rule("a") + rule("b") + rule("c"), world.bundle.read_bytes()
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    sources = set()
    with subprocess.Popen(
        [sys.executable, "-c", DYING, action], env=environment, **pipes
    ) as writer:
        for step in count(1):
            world.source.write_text(old_source)
            world.bundle.write_bytes(old_bundle)
            gate = world.gate()
            print(step, file=writer.stdin, flush=True)
            code = int(writer.stdout.readline())
            sources.add(world.source.read_text())
            if gate.reload():
                assert world.names() == after
                assert "sign" in action or "mode off" in world.source.read_text()
            if code != -signal.SIGKILL:
                break
    assert (code, world.names(), step > 5) == (0, after, True)
    assert sources == {old_source, world.source.read_text()}


@pytest.mark.parametrize("failing_write", [1, 2])
def test_a_full_disk_leaves_every_file_as_it_was(world, monkeypatch, failing_write):
    world.sign(rule("a"))
    before, writes = files(world.folder), count(1)

    def fsync(descriptor):
        if next(writes) >= failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space"):
        world.revoke("a")
    assert files(world.folder) == before


@pytest.mark.parametrize("command", [["sign"], ["revoke", "a", "--why", "old"]])
def test_a_real_limit_on_file_size_does_too(world, command):
    world.sign(rule("a"))
    before = files(world.folder)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "scarc", *command, "--key", "admin"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)),
        capture_output=True,
    )
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)
    assert files(world.folder) == before


def test_writers_at_once_lose_none_of_each_others_work(world):
    world.sign(rule("a"), rule("b"), rule("c"))
    gate = world.gate()
    world.source.with_name("new.scar").write_text(rule("d"))
    commands = [["revoke", "a", "--why", "1"], ["sign"], ["revoke", "b", "--why", "2"], ["sign"]]
    writers = [
        subprocess.Popen([sys.executable, "-m", "scarc", *command, "--key", "admin"])
        for command in commands
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert gate.reload()
    assert (gate.generation, world.names()) == (4, ["c", "d"])
    assert world.source.read_text().count("mode off") == 2
