"""Programs that run other programs, and how to find those among their arguments."""

from collections.abc import Iterator
from typing import NamedTuple


class _Wrapper(NamedTuple):
    letters: str = ""  # short options that take a value
    names: str = ""  # long options that take a value
    skips: int = 0  # operands before the command
    inert: str = ""  # short options with which nothing is run
    joins: bool = False  # the words are joined and given to a shell


_WRAPPERS = {
    "sudo": _Wrapper(
        "CDghpRrTtUu",
        "close-from chdir group host prompt chroot role type command-timeout other-user user",
        inert="elV",
    ),
    "doas": _Wrapper("aCu"),
    "pkexec": _Wrapper(names="user"),
    "gosu": _Wrapper(skips=1),
    "runuser": _Wrapper("ugGsw", "user group supp-group shell"),
    "env": _Wrapper("uCPa", "unset chdir argv0"),
    "xargs": _Wrapper(
        "adEIJLnPRsS", "arg-file delimiter max-args max-procs max-chars process-slot-var"
    ),
    "parallel": _Wrapper("aCdEIjLnNPS", "jobs colsep delimiter joblog results", joins=True),
    "timeout": _Wrapper("ks", "kill-after signal", skips=1),
    "time": _Wrapper("fo", "format output"),
    "watch": _Wrapper("nq", "interval equexit", joins=True),
    "nice": _Wrapper("n", "adjustment"),
    "ionice": _Wrapper("cn", "class classdata", inert="pPu"),
    "chrt": _Wrapper("TPD", skips=1, inert="p"),
    "taskset": _Wrapper(skips=1, inert="p"),
    "stdbuf": _Wrapper("ioe", "input output error"),
    "flock": _Wrapper("wE", "timeout wait conflict-exit-code", skips=1),
    "chroot": _Wrapper(names="userspec groups", skips=1),
    "nsenter": _Wrapper("tSG", "target setuid setgid"),
    "unshare": _Wrapper("RwSG", "root wd setuid setgid"),
    "strace": _Wrapper("abeEIoOpPsSuX", "output"),
    "ltrace": _Wrapper("aAelnopsux", "output"),
    "sshpass": _Wrapper("dfpP"),
    "caffeinate": _Wrapper("tw"),
    "xvfb-run": _Wrapper("efnpsw", "server-args server-num"),
    "command": _Wrapper(inert="vV"),
    "exec": _Wrapper("a"),
    "npx": _Wrapper("p", "package"),
    "uvx": _Wrapper("pw", "from with python"),
    "uv run": _Wrapper("pw", "with python project directory package extra group env-file"),
    "conda run": _Wrapper("np", "name prefix cwd"),
    **dict.fromkeys(
        ("nohup", "setsid", "builtin", "busybox", "coproc", "unbuffer", "fakeroot", "chronic"),
        _Wrapper(),
    ),
    **dict.fromkeys(("bunx", "poetry run", "pipenv run", "bundle exec", "pnpm exec"), _Wrapper()),
}
_WRAPPERS["gtimeout"] = _WRAPPERS["timeout"]
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})
_COMMAND_OPTION = frozenset({"su", "runuser", "flock", "script"})
_FIND_ACTIONS = {"find": ("-exec", "-execdir", "-ok", "-okdir")} | dict.fromkeys(
    ("fd", "fdfind"), ("-x", "-X", "--exec", "--exec-batch")
)

RUNNERS = {name.split()[0] for name in _WRAPPERS}.union(
    _SHELLS, _COMMAND_OPTION, _FIND_ACTIONS, ("eval", "trap")
)


def commands_run_by(program: str, args: list[str], stdin: str | None) -> Iterator[list[str] | str]:
    """Each is a list of words, or a script. A script that is `stdin` is that very object."""
    if program in _SHELLS:
        yield from _shell_script(args, stdin)
    elif program == "eval":
        yield " ".join(args[1:] if args[:1] == ["--"] else args)
    elif program == "trap":
        yield from [word for word in args if not word.startswith("-")][:-1][:1]
    elif program in _FIND_ACTIONS:
        yield from _actions(args, _FIND_ACTIONS[program])
    elif (script := _script_in_option(program, args)) is not None:
        yield script
    elif args and (wrapper := _WRAPPERS.get(f"{program} {args[0]}")):
        yield from _wrapped(wrapper, args[1:])
    elif program in _WRAPPERS and (found := list(_wrapped(_WRAPPERS[program], args))):
        yield from found
    elif program in ("su", "sudo") and stdin is not None:
        yield stdin


def _wrapped(wrapper: _Wrapper, args: list[str]) -> Iterator[list[str] | str]:
    at, skips, takes_options = 0, wrapper.skips, True
    while at < len(args):
        word = args[at]
        if takes_options and word == "--":
            takes_options = False
        elif takes_options and word.startswith("--"):
            at += word[2:] in wrapper.names.split()
        elif takes_options and word.startswith("-"):
            for place, letter in enumerate(word[1:], 2):
                if letter in wrapper.inert:
                    return
                if letter in wrapper.letters:
                    at += place == len(word)
                    break
        elif skips:
            skips -= 1
        elif not ("=" in word and word.partition("=")[0].isidentifier()):
            yield " ".join(args[at:]).partition(" :::")[0] if wrapper.joins else args[at:]
            return
        at += 1


def _shell_script(args: list[str], stdin: str | None) -> Iterator[str]:
    letters, at = "", 0
    while at < len(args) and args[at].startswith(("-", "+")):
        word = args[at]
        if not word.startswith("--"):
            letters += word
            at += word.endswith(("o", "O"))
        at += 1 + (word in ("--rcfile", "--init-file"))
    operands = args[at:]
    if "c" in letters:
        yield from operands[:1]
    elif stdin is not None and ("s" in letters or operands[:1] in ([], ["/dev/stdin"])):
        yield stdin


def _actions(args: list[str], openers: tuple[str, ...]) -> Iterator[list[str]]:
    words: list[str] | None = None
    for word in args:
        if words is None:
            words = [] if word in openers else None
        elif word == ";" or (word == "+" and words[-1:] == ["{}"]):
            yield words
            words = None
        else:
            words.append(word)
    if words:
        yield words


def _script_in_option(program: str, args: list[str]) -> str | None:
    if program == "env":
        return _split_string(args)
    return _command_option(args) if program in _COMMAND_OPTION else None


def _command_option(args: list[str]) -> str | None:
    for word, following in zip(args, [*args[1:], None], strict=False):
        if word.startswith("--command="):
            return word.partition("=")[2]
        if word == "--command" or (word[:1] == "-" and word[1:].isalpha() and word[-1] == "c"):
            return following
        if word == "--":
            break
    return None


def _split_string(args: list[str]) -> str | None:
    for option in ("-S", "--split-string=", "--split-string"):
        if args and args[0].startswith(option):
            return " ".join(["env", args[0].removeprefix(option), *args[1:]])
    return None
