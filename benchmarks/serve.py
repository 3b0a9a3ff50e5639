"""A round trip from Node.js to `scarc serve`."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path

from benchmarks.hooks import SCARC
from benchmarks.report import ROOT, sizes, table
from scarc import keygen, sign
from scarc.project.init import STARTER_RULES

CAP = "Constraint cap { block (refund, sum(earlier(refund).args.amount) > 1000000) }"


def row(label: str, options: Mapping[str, object], size: int = 0) -> list[str]:
    count = sizes(4000, 400) // (10 if size else 1)
    script = str(ROOT / "benchmarks" / "serve.mjs")
    output = subprocess.check_output(["node", script, *map(json.dumps, [options, count, size])])
    return [label, *(f"{median:,} / {slow:,}" for median, slow in json.loads(output))]


def rows() -> list[list[str]]:
    Path("rules.scar").write_text(f"{STARTER_RULES}\n{CAP}")
    keygen()
    sign([Path("rules.scar")])
    child = {"command": [SCARC]}
    found = [
        row("Child process", child),
        row("Child process, recording", {**child, "record": "calls.jsonl"}),
        row("Child process, 100 kB of arguments", child, 100_000),
    ]
    command = [SCARC, "serve", "--listen", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            return [*found, row("HTTP", {"url": server.stderr.readline().split()[-1]})]
        finally:
            server.terminate()


def main() -> None:
    subprocess.run(["npm", "run", "--silent", "build"], cwd=ROOT / "npm", check=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(XDG_CONFIG_HOME=f"{folder}/config", XDG_STATE_HOME=f"{folder}/state")
        for name in [name for name in os.environ if name.startswith("SCARC_")]:
            del os.environ[name]
        table(
            "From Node.js",
            "Microseconds on the clock, as median / 99th percentile, through the npm package. The "
            "bundle has the starter rules and a cap on a run's refunds. `check` is one round trip, "
            "for a shell command. A guarded call is two, `begin` and `finish`.",
            ["Server", "`check`", "Guarded call", "Guarded call that adds to a run"],
            rows(),
        )


if __name__ == "__main__":
    main()
