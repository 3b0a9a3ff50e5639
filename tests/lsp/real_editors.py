"""Finds the editors that .ci/run installs, and drives VS Code in a browser."""

import os
import re
import shutil

from tests.conftest import ROOT

PATIENCE = 90_000  # milliseconds


def program(name):
    found = shutil.which(name, path=f"{ROOT / '.editors' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert found, f"{name} is missing; .ci/run installs it"
    return found


class VSCode:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard
        page.set_default_timeout(PATIENCE)

    def see(self, selector, text=""):
        words = re.compile(r"\s+".join(map(re.escape, text.split())))
        found = self.page.locator(selector, has_text=words).filter(visible=True).first
        found.wait_for()
        return found

    def pick(self, typed, shown):
        """Chooses from Quick Open: a file, `>` and a command, or `:` and a place."""
        self.keyboard.press("F1")
        self.see(".quick-input-box input").fill(typed)
        self.see(".quick-input-list .monaco-list-row", shown).click()

    def open(self, file):
        name = file.rpartition("/")[2]
        self.pick(file, name)
        self.see(".tab.active", name)

    def command(self, title):
        self.pick(f">{title}", title)

    def go_to(self, line, column):
        self.pick(f":{line}:{column}", f"line {line}")
