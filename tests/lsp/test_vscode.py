"""The packaged extension in real VS Code. SCREENSHOT=docs/images/editor.png renews the manual's."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from scarc.checker.imports import standard_folder
from scarc.checker.library import load_library
from tests.conftest import ROOT
from tests.lsp.real_editors import VSCode, program

pytestmark = pytest.mark.full

RULES = """\
Tool pay.send { amount: number, to: string, currency?: "EUR" | "USD" }

let @sh = shell(command)
let @limit = 1000

Constraint large_payment {
    block (pay.send, amuont > @limit)
    reason "Large payments need a person."
    expect block {"amount": "5000"}
    expect allow {"amount": 20}
}

Constraint force_push_to_main {
    when (@sh.program == "git" and @sh.args[*] == "push")
    block (Bash, @sh.flags[*] == "--force", @sh.operands[*] == "main")
    risk L2
}

Constraint no_force_push {
    when (@sh.program == "git" and @sh.args[*] == "push")
    block (Bash, @sh.flags[*] in ["--force", "-f"])
    risk L2
    reason "A force push overwrites other people's commits."
    instead "Use --force-with-lease."
    expect block {"command": "cd app && git push -f origin main"}
}
"""
CALLS = [
    {"tool": "Bash", "args": {"command": "git push -f"}, "status": "refused"},
    {"tool": "Bash", "args": {"command": "git push"}, "status": "ok"},
    {
        "tool": "db",
        "args": {"query": "DROP TABLE users"},
        "status": "failure",
        "error": "PermissionDenied: DROP is not allowed",
    },
    {"tool": "db", "args": {"query": "SELECT 1"}, "status": "ok"},
]
SETTINGS = {
    "security.workspace.trust.startupPrompt": "never",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.hover.above": False,
    "files.autoSave": "off",
    "terminal.integrated.gpuAcceleration": "off",  # so that its text is in the page
}


@pytest.fixture
def settings():
    return SETTINGS


@pytest.fixture
def address(tmp_path_factory, settings):
    """Of a code-server with the extension installed, and no scarc on its PATH."""
    package, home = ROOT / "vscode-extension" / "scarc.vsix", tmp_path_factory.mktemp("code")
    assert package.exists(), "`make vsix` builds the extension"
    (home / "User").mkdir()
    (home / "User" / "settings.json").write_text(json.dumps(settings))
    code = [
        program("code-server"),
        "--user-data-dir",
        home,
        "--extensions-dir",
        home / "extensions",
    ]
    path = os.pathsep.join([str(Path(code[0]).parent), os.defpath])
    env = {**os.environ, "EXTENSIONS_GALLERY": "{}", "HOME": str(home), "PATH": path}
    subprocess.run(
        [*code, "--install-extension", package], env=env, check=True, capture_output=True
    )
    options = [
        "--auth",
        "none",
        "--bind-addr",
        "127.0.0.1:0",
        "--disable-telemetry",
        "--disable-update-check",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [*code, *options], env=env, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield until(lambda: re.search(r"http://127\.0\.0\.1:\d+", (home / "log").read_text()))[0]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def code(address, project):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        local_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[local_only])
        page = browser.new_page(viewport={"width": 1200, "height": 860})
        yield VSCode(page)
        page.screenshot(path=project / "last.png")
        browser.close()


def until(found):
    deadline = time.monotonic() + 90
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def install(folder):
    """Puts scarc in the folder's virtual environment. It leaves a mark when it is started."""
    wrapper = folder / ".venv" / "bin" / "scarc"
    wrapper.parent.mkdir(parents=True)
    wrapper.write_text(
        f'#!/bin/sh\ntouch "$0.started"\nexec "{Path(sys.executable).with_name("scarc")}" "$@"\n'
    )
    wrapper.chmod(0o755)
    return wrapper


def test_a_session(code, address, project, scarc):
    folder = project / "agent"
    (folder / "scars").mkdir(parents=True)
    (folder / "scars" / "rules.scar").write_text(RULES)
    (folder / "traces.jsonl").write_text("\n".join(map(json.dumps, CALLS)))
    wrapper = install(folder)
    scarc("keygen")

    # Untrusted: the extension runs, and starts nothing.
    code.page.goto(f"{address}/?folder={folder}")
    code.see(".explorer-item", "traces.jsonl")
    code.pick("scars/rules.scar", "rules.scar")
    code.see(".statusbar-item", "Scar")
    code.command("Developer: Show Running Extensions")
    code.see(".runtime-extensions-editor .extension", "scarc")
    assert not wrapper.with_suffix(".started").exists()

    # Trusted, with no scarc: it says how to install it.
    wrapper.chmod(0o644)
    code.see(".statusbar-item", "Restricted Mode").click()
    code.page.get_by_role("button", name="Trust", exact=True).click()
    code.see(".notification-list-item", "scarc was not found. Install it")
    wrapper.chmod(0o755)
    code.page.get_by_role("button", name="Try Again").click()
    code.command("View: Close All Editors")
    code.pick("scars/rules.scar", "rules.scar")

    # The error, and its fix.
    code.see(".squiggly-error")
    assert wrapper.with_suffix(".started").exists()
    code.go_to(7, 24)
    code.command("Quick Fix")
    code.see(".action-widget .monaco-list-row", "Change to")
    code.keyboard.press("Enter")
    code.see(".view-line", "amount: number > @limit")
    code.page.locator(".squiggly-error").wait_for(state="detached")

    # Completion.
    code.go_to(7, 22)
    code.keyboard.type(" or ")
    code.go_to(7, 22)
    code.keyboard.type("curr")
    code.see(".suggest-widget .monaco-list-row.focused", "currency")
    code.keyboard.press("Enter")
    code.keyboard.type(' == "E')
    code.see(".suggest-widget .monaco-list-row.focused", "EUR")
    code.keyboard.press("Enter")
    code.see(".view-line", '== "EUR" or amount')

    # Signing saves the text first, and the lens follows.
    code.see(".codelens-decoration", "quarantined")
    code.command("scarc: Sign Rules")
    code.see(".codelens-decoration", "· signed")
    code.command("View: Toggle Panel Visibility")
    code.see(".codelens-decoration", "blocks 1 failure, 0 successes of 4 recorded calls · signed")

    # The prover's warning, and the hover.
    code.see(".squiggly-warning")
    code.go_to(19, 14)
    code.command("Show or Focus Hover")
    assert "Blocks a call to Bash" in code.see(".monaco-hover", "It allows").inner_text()
    code.page.screenshot(path=ROOT / os.environ.get("SCREENSHOT", project / "hover.png"))
    code.keyboard.press("Escape")

    code.command("scarc: Consolidate Rules")
    until(
        lambda: "Constraint force_push_to_main" not in (folder / "scars" / "rules.scar").read_text()
    )
    code.pick("traces.jsonl", "traces.jsonl")
    code.see(".tab.active", "traces.jsonl")
    code.command("scarc: Compile the Open Trace")
    until((folder / "scars" / "learned.scar").exists)
    assert ("db",) in [rule.tools for rule in load_library([folder / "scars"]).sound().rules]


class TestWithUserSettings:
    """A trusted window, remote as all of code-server's are, that finds scarc by its setting."""

    @pytest.fixture
    def settings(self, project):
        return SETTINGS | {
            "security.workspace.trust.enabled": False,
            "scarc.path": str(Path(sys.executable).with_name("scarc")),
            "scarc.key": str(project / "key"),
        }

    @pytest.fixture
    def start(self, code, address, project):
        def open_first(files):
            for name, text in files.items():
                (project / "agent" / name).parent.mkdir(parents=True, exist_ok=True)
                (project / "agent" / name).write_text(text)
            code.page.goto(f"{address}/?folder={project / 'agent'}")
            code.see(".explorer-item", "scars")
            code.open(next(iter(files)))
            return project / "agent"

        return open_first

    def test_commands(self, code, start, scarc, project):
        scarc("keygen", "-o", project / "key")
        key = serialization.load_ssh_private_key((project / "key").read_bytes(), None)
        form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH
        locked = key.private_bytes(*form, serialization.BestAvailableEncryption(b"sesame"))
        (project / "key").write_bytes(locked)
        rule = "Constraint cap { block (pay, n > 5) }\n"
        folder = start({"scars/a.scar": rule, "traces.jsonl": "\n".join(map(json.dumps, CALLS))})

        # The passphrase goes to the terminal.
        code.see(".codelens-decoration", "quarantined")
        code.command("scarc: Sign Rules")
        code.see(".xterm-rows", "Passphrase")
        code.keyboard.type("sesame\n")
        code.see(".codelens-decoration", "· signed")
        assert (folder / "scars" / "a.scar").read_text() == rule

        # Compile opens its rules, and the server is still there for them.
        code.open("traces.jsonl")
        code.command("scarc: Compile the Open Trace")
        code.see(".tab.active", "learned.scar")
        code.see(".codelens-decoration", "blocks 1 failure")
        assert not code.page.locator(".notification-list-item", has_text="not found").count()

    def test_writing_rules(self, code, start):
        tools = "Tool deploy { env: string, environment: string }\nTool db.run { q: string }\n"
        slip = 'Constraint slip { block (Bash, shell(comand).program == "rm") }\n'
        folder = start({"scars/a.scar": tools + slip + "\n"})

        # A coding agent's tool is known, and a rule that misspells it gets no examples.
        code.see(".codelens-decoration", "1 warning")
        code.go_to(3, 40)
        code.command("Quick Fix")
        code.see(".action-widget .monaco-list-row", "Change to")
        assert "expect" not in code.see(".action-widget").inner_text()
        code.keyboard.press("Enter")
        code.see(".view-line", "shell(command)")

        def fill_in(snippet, about, *values):
            code.keyboard.type(snippet, delay=50)
            code.see(".suggest-widget .monaco-list-row", about).click()
            for value in values:
                code.keyboard.type(value, delay=50)
                code.page.wait_for_timeout(700)  # for suggestions, which Tab must not take
                code.keyboard.press("Tab")

        code.go_to(4, 1)
        fill_in("rule-sq", "rule-sql", "no_drop", "db.run", "q", "DROP", "No.")
        code.keyboard.press("Enter")
        fill_in("rule", "A rule on an argument", "no_prod", "deploy", "env", "prod", "No.")
        code.keyboard.press("ArrowUp")
        code.keyboard.press("End")
        code.keyboard.press("Enter")
        fill_in("expect", "A test of this rule", "block", "env", "prod")
        code.see(".codelens-decoration", "1 example passing")
        code.command("File: Save")
        until(lambda: "no_prod" in (folder / "scars" / "a.scar").read_text())
        text = (folder / "scars" / "a.scar").read_text()
        assert 'block (db.run, sql(q).verb in ["DROP"])' in text
        assert 'block (deploy, env == "prod")' in text
        assert 'expect block {"env": "prod"}' in text

        # In a condition there are arguments, and no snippets.
        code.go_to(3, 32)
        code.keyboard.type("ru")
        code.command("Trigger Suggest")
        assert "rule" not in code.see(".suggest-widget", "run_in_background").inner_text()

    def test_the_lens_and_the_standard_library(self, code, start, scarc, project):
        rules = """import "base"
import "std/git"
Constraint cap { block (pay, n > @most) expect block {"n": 9} }
Constraint old { block (mail) }
"""
        calls = [{"tool": "pay", "args": {"n": n}, "status": "ok"} for n in (9, "many")]
        folder = start(
            {
                "scars/a.scar": rules,
                "scars/base.scar": "let @most = 5\n",
                "traces.jsonl": "\n".join(map(json.dumps, calls)),
            }
        )
        scarc("keygen")
        scarc("sign", folder / "scars", "-o", folder / "scars.bundle")
        code.see(
            ".codelens-decoration", "1 success of 2 recorded calls, and 1 that it cannot decide"
        )
        code.see(".codelens-decoration", "· signed")

        (folder / "scars" / "base.scar").write_text("let @most = 50\n")
        code.see(".codelens-decoration", "1 of 1 example failing")
        twin = "Constraint cap { block (other) expect block {} }\n"
        renamed = rules.replace("old { block (mail)", "new { block (mail) mode shadow")
        (folder / "scars" / "a.scar").write_text(renamed + twin)
        code.see(".codelens-decoration", "changed since signing: the bundle has old, block")
        code.see(".codelens-decoration", "1 error")

        # A folder's errors go with it.
        (folder / "scars" / "more").mkdir()
        (folder / "scars" / "more" / "broken.scar").write_text("Constraint broken {")
        code.command("View: Focus Problems")
        broken = code.see(".markers-panel .monaco-list-row", "broken.scar")
        (folder / "scars" / "more").rename(project / "gone")
        broken.wait_for(state="detached")
        code.command("View: Toggle Panel Visibility")

        # A standard module opens read-only, and a rule's hover there is short.
        code.go_to(2, 12)
        code.command("Go to Definition")
        code.see(".tab.active", "git.scar")
        code.see(".tab.active [aria-label*='read-only' i], .tab.active [class*=iconBadge]")
        lines = (standard_folder() / "git.scar").read_text().splitlines()
        code.go_to(next(n for n, line in enumerate(lines, 1) if line.startswith("Constraint")), 14)
        code.command("Show or Focus Hover")
        shown = code.see(".monaco-hover", "It blocks").inner_text()
        assert shown.index("It blocks") < shown.index("@shell_tools")
