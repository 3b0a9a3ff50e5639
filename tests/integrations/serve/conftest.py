from pathlib import Path

import pytest

from scarc import keygen, sign
from tests.guides.runner import ROOT


@pytest.fixture
def signed(project):
    """The project, with a bundle of the rules that the npm package's tests use too."""
    (project / "scars").mkdir()
    (project / "scars/shop.scar").write_text((ROOT / "npm/test/shop.scar").read_text())
    keygen()
    sign([Path("scars")])
    return project
