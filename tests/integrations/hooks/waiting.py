import time

from scarc.integrations.hooks.learning import learning_fault
from scarc.integrations.hooks.state import ProjectState
from scarc.lessons.record import extent
from scarc.lessons.store import Store


def until_learned():
    """Waits for the process that a hook has started, and starts none."""
    state = ProjectState()
    store, deadline = Store(state.folder), time.monotonic() + 600
    while store.load().read != extent(state.record_files()):
        assert not learning_fault(store) and time.monotonic() < deadline
        time.sleep(0.2)
