"""The part of `scarc purge` that cleans what hooks keep of a project."""

from pathlib import Path

from scarc.integrations.hooks.learning import fault_path
from scarc.integrations.hooks.state import ProjectState, history_stem, personal_bundle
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
    stem = Path(history_stem(str(bundle)))
    for file in [*stem.parent.glob(f"{stem.name}.*"), *stem.parent.glob(f"{stem.name}.unsent/*")]:
        # A changed value would change what rules find, so the runs go whole.
        if file.is_file() and eraser.finds(file.read_bytes().decode(errors="replace")):
            file.unlink()
            changed.append(f"{file}, so the earlier calls of open sessions are forgotten")
    return changed
