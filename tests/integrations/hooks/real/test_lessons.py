"""A mistake in earlier sessions of each real agent, and the note in the next one's prompt."""

import pytest

from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.old_logs import old_logs
from scarc.integrations.hooks.state import ProjectState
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

    prompts, _ = session(host, ["git status --brief"], repository)

    assert "`git status --brief` failed in 2 sessions" in prompts[0]
    assert "unknown option" not in prompts[0] and "propose" in prompts[0]
    assert "unknown option" in prompts[1]  # the lesson blocked nothing
    assert len(old_logs(HOSTS[host], ProjectState())) == 3
