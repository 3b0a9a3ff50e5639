import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.guides.runner import ROOT

PACKAGE = ROOT / "npm"


def run(*command, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.full
def test_the_packed_package_on_the_real_sdks_as_esm_and_commonjs(signed):
    (signed / "node_modules").symlink_to(PACKAGE / "node_modules")  # for the SDKs
    app = signed / "app"
    app.mkdir()
    (app / "package.json").write_text("{}")
    run("npm", "pack", "--pack-destination", app, cwd=PACKAGE)
    run("npm", "install", "--offline", "--no-audit", *app.glob("*.tgz"), cwd=app)
    for name in ("test.mts", "test.cts"):
        shutil.copy(PACKAGE / "test/package.test.ts", app / name)
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    run(PACKAGE / "node_modules/.bin/tsc", *options, "test.mts", "test.cts", cwd=app)
    for name in ("test.mjs", "test.cjs"):
        assert "# fail 0" in run("node", "--test-reporter=tap", app / name, cwd=signed)
