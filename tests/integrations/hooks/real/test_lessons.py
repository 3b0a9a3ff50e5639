"""A mistake in earlier sessions of each real agent, and the note in the next one's prompt."""

import os
import sys
from pathlib import Path

import pytest

from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.installed import options_here
from scarc.integrations.hooks.old_logs import old_logs, take
from scarc.integrations.hooks.state import ProjectState
from scarc.lessons.store import Store
from scarc.traces.read import read_traces
from tests.integrations.hooks.real.agents import AGENTS, session
from tests.integrations.hooks.waiting import until_learned

pytestmark = pytest.mark.full

WORK = ["git status", "git status --brief", "git status --short", "git log -1"]


@pytest.mark.parametrize("host", AGENTS)
def test_a_mistake_is_told_to_the_next_session(host, repository, scarc):
    scarc("init", host)
    for _ in range(2):
        session(host, WORK, repository)
    until_learned()

    propose = f"{Path(sys.executable).with_name('scarc')} propose"
    prompts, _ = session(host, ["git status --brief", f"{propose} 'npm publish'"], repository)

    assert "`git status --brief` failed in 2 sessions" in prompts[0]
    assert "unknown option" not in prompts[0] and propose in prompts[0]
    assert "unknown option" in prompts[1]  # the lesson blocked nothing
    assert [one.name for one in Store(ProjectState().folder).load().of("proposed")] == [
        "no_npm_publish"
    ]
    logs = old_logs(HOSTS[host], ProjectState())
    assert len(logs) == 3 and take(logs, HOSTS[host], options_here()) == (0, [])
    os.unlink(ProjectState().record)
    assert take(logs, HOSTS[host], options_here()) == (10, [])
    assert {call.tool for call in read_traces(ProjectState().record_files())} == {HOSTS[host].shell}
