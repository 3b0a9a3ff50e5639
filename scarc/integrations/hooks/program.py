"""The command that runs this scarc from a host's settings, or from the agent's shell."""

import os
import sys
import sysconfig


def program() -> list[str]:
    """By its path: a login shell's PATH is not the host's."""
    script = os.path.join(sysconfig.get_path("scripts"), "scarc")
    # Without -P, a file in the agent's working folder could stand in for a module.
    return [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "scarc"]
