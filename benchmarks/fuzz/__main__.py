"""Runs a target under atheris: `python -m benchmarks.fuzz views [SECONDS]`.

An input that fails is saved under build/fuzz/.
"""

import importlib
import sys
from random import Random

import atheris

from benchmarks.report import ROOT


def main() -> None:
    name, seconds = [*sys.argv[1:], "600"][:2]
    with atheris.instrument_imports(include=["scarc"]):
        module = importlib.import_module(f"benchmarks.fuzz.{name}")
        seeds = module.seeds() + getattr(module, "larger_seeds", list)()
        for seed in seeds:  # so that what scarc imports on first use is instrumented too
            module.target(seed)
    folder = ROOT / "build" / "fuzz" / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=8192", "-print_final_stats=1"]
    if hasattr(module, "words"):
        escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in module.words())
        folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in escaped))
        options.append(f"-dict={folder}.dict")

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        changed = module.mutate(data, Random(seed)) if hasattr(module, "mutate") else None
        return atheris.Mutate(data, most) if changed is None else changed[:most]

    arguments = [name, *options, "-len_control=0", f"-artifact_prefix={folder}-", str(folder)]
    atheris.Setup(arguments, module.target, custom_mutator=mutate)
    atheris.Fuzz()


main()
