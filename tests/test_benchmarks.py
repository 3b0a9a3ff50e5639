import subprocess
import sys

import pytest

from benchmarks import __main__ as page
from benchmarks.process import measured
from benchmarks.report import ROOT


def test_the_page_lists_every_benchmark_that_prints_a_table():
    folder = ROOT / "benchmarks"
    printing = [file for file in folder.rglob("*.py") if "    table(" in file.read_text()]
    names = {".".join(file.relative_to(folder).with_suffix("").parts) for file in printing}
    assert names == set(page.BENCHMARKS)


def test_a_failing_benchmark_leaves_every_other_part(tmp_path, monkeypatch):
    def run(command, **_):
        code = 1 if "benchmarks.hooks" in command else 0
        return subprocess.CompletedProcess(command, code, f"## new {' '.join(command[2:])}")

    monkeypatch.setattr(page, "PAGE", tmp_path / "figures.md")
    for name in ("cohort", "hooks", "trust"):
        page.replace_part(name, f"## old {name}")
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(sys, "argv", ["benchmarks", "hooks", "--full", "trust"])
    with pytest.raises(SystemExit, match=r"not renewed: hooks$"):
        page.main()
    titles = [line for line in page.PAGE.read_text().splitlines() if line.startswith("## ")]
    assert titles == ["## old hooks", "## new benchmarks.trust --full", "## old cohort"]


def test_a_child_is_measured_apart_from_its_parent():
    echo = measured(sys.executable, "-S", "-c", "print(input())", given="é")
    large = measured(sys.executable, "-S", "-c", "b'x' * (80 << 20)")
    assert echo.output == "é\n"
    assert echo.megabytes < 30 < 80 < large.megabytes
    with pytest.raises(SystemExit, match="its own words"):
        measured(sys.executable, "-S", "-c", "raise SystemExit('its own words')")
