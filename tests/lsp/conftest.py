import sys
from pathlib import Path

import pytest
import pytest_lsp
from pytest_lsp import ClientServerConfig, LanguageClient
from scarc_lsp.workspace import Workspace

from tests.lsp.editor import CURSOR, Editor

SERVER = [sys.executable, "-u", str(Path(sys.executable).with_name("scarc")), "lsp"]


@pytest_lsp.fixture(config=ClientServerConfig(server_command=SERVER))
async def client(lsp_client: LanguageClient, project):
    """The real server, not yet initialised. pytest-lsp hands the client to the test."""
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def session(client, project):
    return Editor(client, project)


@pytest.fixture
def workspace(project):
    workspace = Workspace()
    workspace.folders = [project]
    return workspace


@pytest.fixture
def opened(workspace, project):
    """Opens a text in scars/, and gives the file and the offset of the text's cursor mark."""

    def open_text(text, name="main.scar"):
        (project / "scars").mkdir(exist_ok=True)
        workspace.set_text(project / "scars" / name, text.replace(CURSOR, ""))
        return workspace.file(project / "scars" / name), text.find(CURSOR)

    return open_text
