import re
import subprocess
import sys

import pytest

from scarc.cli.group import COMMANDS
from tests.guides.runner import FENCE, ROOT, run_page

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return [body for kind, _, body in FENCE.findall(page.read_text("utf-8")) if kind == language]


def test_the_first_screen_does_what_it_shows(project):
    readme = ROOT / "README.md"
    run_page(readme, project)
    assert blocks(readme, "scar")[0] in (project / "scars" / "learned.scar").read_text("utf-8")


def test_the_tutorial(project):
    tutorial = ROOT / "docs" / "tutorial.md"
    output = run_page(tutorial, project)
    assert "0 errors, 0 warnings" in output
    assert "Only CI publishes this package." in output and "It would be stopped." in output
    subprocess.run([sys.executable, "-c", blocks(tutorial, "python")[0]], check=True)


def test_the_python_pages_example_runs():
    exec(blocks(ROOT / "docs" / "python.md", "python")[0], {})


def test_the_language_pages_example_is_clean(scarc, project):
    (project / "a.scar").write_text(blocks(ROOT / "docs" / "language.md", "scar")[0])
    assert scarc("check", "--json", "a.scar").stdout == "[]\n"


def test_each_command_is_in_the_manual():
    listed = re.findall(r"(?m)^\| `(\w+)", (ROOT / "docs" / "commands.md").read_text("utf-8"))
    assert sorted(listed) == sorted(name for section in COMMANDS.values() for name in section)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
