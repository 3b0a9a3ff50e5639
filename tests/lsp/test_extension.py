"""What can be checked of the VS Code extension without Node.js."""

import json
import re

import pytest
from scarc_lsp.features.snippets import SNIPPETS
from scarc_lsp.protocol.server import Settings

import scarc
from scarc.checker.library import library_from_text
from tests.conftest import ROOT

FOLDER = ROOT / "vscode-extension"


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_is_sound_as_it_is_inserted(name):
    text = re.sub(r"\$\{\d[:|]([^,|}]*)[^}]*\}", r"\1", SNIPPETS[name].body)
    if text.startswith("expect"):
        text = f"Constraint r {{ block (t) {text} }}"
    assert library_from_text(text).diagnostics == []


def test_the_manifest_agrees_with_the_server():
    manifest = json.loads((FOLDER / "package.json").read_text())
    settings = manifest["contributes"]["configuration"]["properties"]
    defaults = {name: settings[f"scarc.{name}"]["default"] for name in Settings._fields}
    assert Settings.of(defaults) == Settings()
    assert manifest["version"] == scarc.__version__
