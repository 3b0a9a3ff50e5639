"""The manual's set-up, in real Neovim."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.lsp.real_editors import program

pytestmark = pytest.mark.full

RULES = 'Tool pay { amount: number, note: string }\nConstraint large { block (pay, note == "é😀", amuont > 5) }\n'

SESSION = """
local function wait(found) assert(vim.wait(90000, found, 20)) end
wait(function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true })
wait(function() return #vim.diagnostic.get(0) == 0 end)
wait(function() return #(vim.lsp.semantic_tokens.get_at_pos(0, 1, 12) or {}) > 0 end)
wait(function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
local token = vim.lsp.semantic_tokens.get_at_pos(0, 1, 12)[1].type
vim.lsp.buf.format({ timeout_ms = 90000 })
vim.cmd("silent write")
local encoding = vim.lsp.get_clients()[1].offset_encoding
io.stdout:write(vim.json.encode({ marked = marked, token = token, encoding = encoding }))
vim.cmd("qall")
"""


def test_a_session(project):
    manual = (ROOT / "docs" / "editor.md").read_text(encoding="utf-8")
    (project / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])
    (project / "session.lua").write_text(SESSION)
    (project / "scars").mkdir()
    file = project / "scars" / "a.scar"
    file.write_text(RULES, encoding="utf-8", newline="\r\n")
    command = [
        program("nvim"),
        "--headless",
        "-n",
        "-i",
        "NONE",
        "-u",
        "init.lua",
        file,
        "-S",
        "session.lua",
        "-c",
        "cquit",
    ]
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    done = subprocess.run(
        command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"marked": "amuont", "token": "class", "encoding": "utf-8"}
    assert '{\r\n    block (pay, note == "é😀", amount > 5)\r\n}\r\n'.encode() in file.read_bytes()
