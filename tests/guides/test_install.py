"""scarc as users get it: built, and installed into a new environment away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.guides.runner import ROOT, run_page


@pytest.mark.full
def test_a_wheel_from_the_git_url_needs_no_checkout_and_no_extra(tmp_path, project):
    programs = tmp_path / "env" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}"], check=True)
    work = project / "work"
    work.mkdir()
    run_page(ROOT / "README.md", work, {"PATH": f"{programs}{os.pathsep}/usr/bin{os.pathsep}/bin"})

    def installed(*command, code=0):
        done = subprocess.run(
            [programs / command[0], *command[1:]], cwd=work, capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    (work / "scars" / "standard.scar").write_text('import "std/git"\n')
    assert "0 errors" in installed("scarc", "check")
    assert "backspace" in installed("scarc", "explain", "backspace-in-pattern")
    installed("scarc", "replay", "traces.json", "--html", "report.html")
    assert "no_prod_insert" in (work / "report.html").read_text("utf-8")
    installed("python", "-c", "import scarc_lsp.main")
    assert ".[cohort]" in installed("scarc", "cohort", "ablate", code=2)
    installed("scarc", "proxy", "--", "true")  # only HTTP needs an extra
    assert ".[mcp]" in installed("scarc", "proxy", "--url", "http://127.0.0.1:0/mcp", code=2)
