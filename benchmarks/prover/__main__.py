"""`python -m benchmarks.prover [soundness] [unknown] [consolidation] [growth] [--quick]`"""

import sys
from importlib import import_module

PARTS = ("soundness", "unknown", "consolidation", "growth")

if __name__ == "__main__":
    for part in [part for part in PARTS if part in sys.argv] or PARTS:
        import_module(f"benchmarks.prover.{part}").main()
