"""Which frameworks the shared tests drive. Google ADK and Strands have an environment apart."""

from importlib.util import find_spec
from typing import NamedTuple

import pytest

from scarc import Gate

IS_SEPARATE = find_spec("strands") is not None


class Talk(NamedTuple):
    """One invocation: its history as a program would store it, and all that the model last read."""

    saved: object
    read: str


def recording_gate(source):
    records = []
    return Gate.from_source(source, record=records.append), records


def statuses(records):
    return [record["status"] for record in records]


def hosts():
    """Each makes one call, and gives what the model is told."""
    if IS_SEPARATE:
        from tests.integrations.separate.hosts import adk_host, strands_host

        return [adk_host, strands_host]
    from tests.integrations.claude_cli import claude_host
    from tests.integrations.hosts import HOSTS

    return [*HOSTS, pytest.param(claude_host, marks=pytest.mark.full)]


def talkers():
    """Each takes a gate, functions, turns of `(id, tool, args)` and a saved history."""
    if IS_SEPARATE:
        from tests.integrations.separate.hosts import adk_talk, strands_talk

        return [adk_talk, strands_talk]
    from tests.integrations.claude_cli import claude_talk
    from tests.integrations.talks import TALKERS

    return [*TALKERS, pytest.param(claude_talk, marks=pytest.mark.full)]
