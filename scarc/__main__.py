"""The `scarc` program."""

import gc
import sys

_HOSTS = ("claude", "codex", "cursor", "gemini")


def main() -> None:
    words = sys.argv[1:]
    if (
        words[:1] == ["hook"]
        and words[1:]
        and words[1] in _HOSTS
        and not {"-h", "--help"} & {*words}
    ):
        _hook(words[1], words[2:])
    from scarc.cli.group import scarc

    scarc(prog_name="scarc")


def _hook(host: str, options: list[str]) -> None:
    """A hook runs before every tool call, and cannot wait for click to load."""
    gc.disable()  # the process ends within milliseconds
    try:
        from scarc.integrations.hooks.answer import answer
    except BaseException as error:
        why = f"Blocked by scarc, which cannot start: {error!a}. For the user: reinstall scarc."
        print(why, file=sys.stderr)
        sys.exit(2)  # on a traceback's exit code, the host would run the call
    answer(host, options)


if __name__ == "__main__":
    main()
