"""The sample workflow's commands, in a local repository. A script stands in for `gh`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.guides.runner import ROOT
from tests.traces.logs import flat, lines

pytestmark = pytest.mark.full
WORKFLOW = ROOT / "examples" / "scarc-workflow.yml"


def test_actionlint_finds_nothing():
    program = shutil.which("actionlint") or ROOT / ".linters/bin/actionlint"
    done = subprocess.run([program, WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_rules_are_learned_reviewed_and_signed(project):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    repository = project / "repository"
    (repository / "traces").mkdir(parents=True)
    refused = "permission denied: force pushes are not allowed on this repository"
    calls = [flat(f"git push --force origin b{n}", "failure", error=refused) for n in range(4)]
    calls += [flat(f"git push origin b{n}") for n in range(4)]
    (repository / "traces/log.jsonl").write_text(lines(*calls))
    (project / "gh").write_text('#!/bin/sh\necho "$@" >> "$RUNNER_TEMP/gh.log"\n')
    (project / "gh").chmod(0o755)
    path = os.pathsep.join(map(str, [project, Path(sys.executable).parent, os.environ["PATH"]]))
    env = os.environ | workflow["env"] | {"PATH": path, "CI": "true", "NUMBER": "1"}
    env |= {"RUNNER_TEMP": str(project), "GITHUB_STEP_SUMMARY": str(project / "summary")}

    def shell(script, code=0):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=repository, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def job(name, failing=""):
        for step in workflow["jobs"][name]["steps"]:
            if "run" in step and step["name"] != "Install":
                shell(step["run"], int(step["name"] == failing))

    shell("""
        git init -q --bare ../origin; git init -q -b main; git remote add origin ../origin
        scarc keygen --role operator -o ../key; mkdir scars; touch scars/learned.scar
        scarc sign --new --key ../key; git add .; git commit -qm Start; git push -q origin main
    """)
    job("learn")
    shell("git reset -q --hard origin/main; git merge -q --no-ff -m Merge origin/scarc/learned")
    job("review")
    assert "new in shadow mode" in (project / "comment.md").read_text()
    env["SCARC_KEY"] = (project / "key").read_text()
    job("sign")
    assert shell("git log -1 --format=%s origin/main") == "Sign the rules\n"
    job("learn")
    assert (project / "gh.log").read_text().count("pr create") == 1

    shell("echo 'Constraint all { block (*) }' > scars/all.scar; git add .; git commit -qm All")
    job("review", failing="Compare and replay")
    assert "The rules block 4 successes" in (project / "comment.md").read_text()
