"""The part of `scarc purge` that cleans what hooks keep of a project."""

from pathlib import Path

from scarc.integrations.hooks.learning import fault_path
from scarc.integrations.hooks.state import ProjectState, personal_bundle
from scarc.lessons.purge import purge_project
from scarc.lessons.store import Store
from scarc.signing.purge import Eraser


def purge_state(bundle: Path, eraser: Eraser) -> list[str]:
    """For the personal bundle, that is every project. Returns the files that held the text."""
    own = Path(ProjectState(str(bundle.parent)).folder)
    is_personal = bundle.resolve() == Path(personal_bundle()).resolve()
    changed = []
    for folder in own.parent.glob("*" if is_personal else own.name):
        store = Store(str(folder))
        calls = [*folder.glob("record/*"), folder / "blocked", folder / "allowed.jsonl"]
        changed += purge_project(store, map(str, [*calls, fault_path(store)]), eraser)
    return changed
