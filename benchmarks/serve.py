"""A round trip from Node.js to `scarc serve`."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.process import SCARC, scratch_project
from benchmarks.report import ROOT, sizes, table
from scarc import keygen, sign
from scarc.project.init import STARTER_RULES

CAP = "Constraint cap { block (refund, sum(earlier(refund).args.amount) > 1000000) }"


def row(label: str, options: Mapping[str, object], size: int = 0) -> list[str]:
    count = sizes(4000, 400) // (10 if size else 1)
    script = str(ROOT / "benchmarks" / "serve.mjs")
    output = subprocess.check_output(["node", script, *map(json.dumps, [options, count, size])])
    return [label, *(f"{median:,} ({slow:,})" for median, slow in json.loads(output))]


def rows() -> list[list[str]]:
    Path("rules.scar").write_text(f"{STARTER_RULES}\n{CAP}")
    keygen()
    sign([Path("rules.scar")])
    child = {"command": [SCARC]}
    found = [
        row("Child process", child),
        row("With recording", {**child, "record": "calls.jsonl"}),
        row("100 kB arguments", child, 100_000),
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
    with scratch_project():
        table(
            "From Node.js",
            "Median microseconds (and 99th percentile) through the npm package, under the starter "
            "rules. A guarded call makes two round trips.",
            ["Server", "`check`", "Guarded call", "Remembered too"],
            rows(),
        )


if __name__ == "__main__":
    main()
