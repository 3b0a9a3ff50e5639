"""Runs a target under atheris: `python -m benchmarks.fuzz views [SECONDS]`.

An input that fails is saved under build/fuzz/.
"""

import importlib
import sys

import atheris

from benchmarks.report import ROOT


def main() -> None:
    name, seconds = [*sys.argv[1:], "600"][:2]
    with atheris.instrument_imports(include=["scarc"]):
        module = importlib.import_module(f"benchmarks.fuzz.{name}")
        seeds = module.seeds()
        for seed in seeds:  # so that what scarc imports on first use is instrumented too
            module.target(seed)
    folder = ROOT / "build" / "fuzz" / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=4096", "-print_final_stats=1"]
    atheris.Setup([name, *options, f"-artifact_prefix={folder}-", str(folder)], module.target)
    atheris.Fuzz()


main()
