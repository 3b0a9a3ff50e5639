"""The proxy before the reference filesystem and git servers."""

import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from tests.integrations.proxy.running import Project

pytestmark = [pytest.mark.full, pytest.mark.asyncio]

FILESYSTEM = Path(__file__).parents[3] / "node_modules/.bin/mcp-server-filesystem"
RULES = """
Constraint keep_keys { block (write_file | edit_file, path(path) like "**/keys/**") }
Constraint preview_edits { block (edit_file, dryRun == false) instead "Set dryRun." }
Constraint keep_index { block (git_reset) }
Constraint short_logs { block (git_log, max_count >= 10) }
"""


def server(command, env=None):
    return StdioServerParameters(command=str(command[0]), args=list(map(str, command[1:])), env=env)


async def test_filesystem(tmp_path):
    project, files = Project(tmp_path, RULES), tmp_path / "files"
    (files / "keys").mkdir(parents=True)
    note = str(files / "note.txt")

    async def roots(context):  # the server has no folder but what it asks the client for
        return types.ListRootsResult(roots=[types.Root(uri=files.as_uri())])

    async with Client(server([FILESYSTEM, files])) as direct:
        tools = (await direct.list_tools()).tools
    proxy = server(project.proxy("--", str(FILESYSTEM)), project.env)
    async with Client(proxy, list_roots_callback=roots) as client:
        assert (await client.list_tools()).tools == tools
        while (
            str(files) not in (await client.call_tool("list_allowed_directories")).content[0].text
        ):
            pass
        edit = {"path": note, "edits": [{"oldText": "a", "newText": "b"}]}
        for name, args in [
            ("write_file", {"path": note, "content": "a"}),
            ("write_file", {"path": f"{files}/x/../keys/id", "content": "a"}),
            ("edit_file", edit),
            ("edit_file", edit | {"dryRun": True}),
            ("read_text_file", {"path": str(project.bundle)}),
        ]:
            await client.call_tool(name, args)
    assert Path(note).read_text() == "a"
    assert list((files / "keys").iterdir()) == []
    records = project.records()[-5:]
    assert [record["status"] for record in records] == ["ok", "blocked", "blocked", "ok", "failure"]
    assert "Access denied" in records[-1]["error"]


async def test_git(tmp_path):
    project, repository = Project(tmp_path, RULES), tmp_path / "repository"
    subprocess.run(["git", "init", "-q", repository], check=True)
    (repository / "a.txt").write_text("a")
    command = project.proxy("--", sys.executable, "-m", "mcp_server_git", "-r", str(repository))
    async with Client(server(command, project.env)) as client:

        async def git(name, **args):
            result = await client.call_tool(name, {"repo_path": str(repository), **args})
            return result.content[0].text

        await git("git_add", files=["a.txt"])
        assert "keep_index" in await git("git_reset")
        assert "+a" in await git("git_diff_staged")
        await git("git_commit", message="Add a")
        assert "short_logs" in await git("git_log")
        assert "Add a" in await git("git_log", max_count=1)
        await git("git_checkout", branch_name="missing")
    assert [r["status"] for r in project.records()] == [
        "ok",
        "blocked",
        "ok",
        "ok",
        "blocked",
        "ok",
        "failure",
    ]
