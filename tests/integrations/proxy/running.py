"""Starts real proxies and servers."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import scarc

SCARC = str(Path(sys.executable).with_name("scarc"))
SERVER = [sys.executable, str(Path(__file__).with_name("server.py"))]


class Project:
    """A folder with a key, a signed bundle and a file of records."""

    def __init__(self, folder, rules):
        self.folder = folder
        self.bundle, self.trust = folder / "scars.bundle", folder / "trust"
        self.record = folder / "calls.jsonl"
        self.key = scarc.keygen(folder / "key", trust=self.trust)
        self.sign(rules)
        self.env = {"XDG_STATE_HOME": str(folder / "state"), "FIXTURE_SETTING": "kept"}

    def sign(self, rules):
        source = self.folder / "rules.scar"
        source.write_text(rules)
        scarc.sign([source], self.key, self.bundle, trust=self.trust)

    def proxy(self, *arguments):
        options = ["--bundle", self.bundle, "--trust", self.trust, "--record", self.record]
        return [SCARC, "proxy", *map(str, options), *arguments]

    def records(self):
        text = self.record.read_text() if self.record.exists() else ""
        return [json.loads(line) for line in text.splitlines()]


@contextmanager
def listening(command, env=None):
    """Gives the URL that the program says it listens on."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = process.stderr.readline()
            assert "Listening on" in line, line + process.stderr.read()
            yield line.split()[-1]
        finally:
            process.terminate()
        assert "Traceback" not in (said := process.stderr.read()), said
