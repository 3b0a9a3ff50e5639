"""The `scarc` program."""

import gc
import os
import sys

_HOSTS = ("claude", "codex", "copilot", "cursor", "gemini")


def main() -> None:
    words = sys.argv[1:]
    is_hook = len(words) > 1 and words[0] == "hook" and words[1] in _HOSTS
    if is_hook and "--help" not in words and "-h" not in words:
        _hook(words[1], words[2:])
    from scarc.cli.group import scarc

    scarc(prog_name="scarc")


def _hook(host: str, options: list[str]) -> None:
    """A hook runs before every tool call, and cannot wait for click to load."""
    gc.disable()  # the process ends within milliseconds
    try:
        if sys.dont_write_bytecode and not os.path.exists(getattr(__spec__, "cached", "")):
            _keep_bytecode_with_the_state()
        from scarc.integrations.hooks.answer import answer
    except BaseException as error:
        why = f"Blocked by scarc, which cannot start: {error!a}. For the user: reinstall scarc."
        print(why, file=sys.stderr)
        sys.exit(2)  # on a traceback's exit code, the host would run the call
    answer(host, options)


def _keep_bytecode_with_the_state() -> None:
    """An install that has none, and may write none, would compile scarc for every tool call."""
    from scarc.trust.locations import state_folder

    sys.pycache_prefix = os.path.join(state_folder(), "cache", "bytecode")
    sys.dont_write_bytecode = False


if __name__ == "__main__":
    main()
