"""Programs that run other programs, and how to find those among their arguments."""

from __future__ import annotations

from collections.abc import Iterator

from scarc.rules.views.shell.options import split_arguments


class Wrapper:
    """How a program's own words end, and those of the command that it runs begin."""

    __slots__ = ("chdir", "inert", "joins", "letters", "names", "skips")

    def __init__(
        self,
        letters: str = "",
        names: str = "",
        *,
        skips: int = 0,
        inert: str = "",
        joins: bool = False,
        chdir: str = "",
    ) -> None:
        self.letters = letters  # short options that take a value
        self.names = names  # long options that take a value
        self.skips = skips  # operands before the command
        self.inert = inert  # short options with which nothing is run
        self.joins = joins  # the words are joined and given to a shell
        self.chdir = chdir  # options that name the command's folder


class Launch:
    """A command that a wrapper runs: its words or its script, and what the wrapper sets for it."""

    __slots__ = ("command", "env", "folder")

    def __init__(
        self, command: list[str] | str, folder: str = "", env: tuple[str, ...] = ()
    ) -> None:
        self.command = command
        self.folder = folder
        self.env = env


_PLAIN = Wrapper()
_NPX = Wrapper("pw", "package workspace prefix")
_UVX = Wrapper("pw", "from with python")
_CONDA = Wrapper("np", "name prefix cwd", chdir="--cwd")
_TIMEOUT = Wrapper("ks", "kill-after signal", skips=1)
_WRAPPERS = {
    "sudo": Wrapper(
        "CDghpRrTtUu",
        "close-from chdir group host prompt chroot role type command-timeout other-user user",
        inert="elV",
        chdir="-D --chdir",
    ),
    "doas": Wrapper("aCu"),
    "pkexec": Wrapper(names="user"),
    "gosu": Wrapper(skips=1),
    "runuser": Wrapper("ugGsw", "user group supp-group shell"),
    "env": Wrapper("uCPa", "unset chdir argv0", chdir="-C --chdir"),
    "xargs": Wrapper(
        "adEIJLnPRsS", "arg-file delimiter max-args max-procs max-chars process-slot-var"
    ),
    "parallel": Wrapper("aCdEIjLnNPS", "jobs colsep delimiter joblog results", joins=True),
    "timeout": _TIMEOUT,
    "gtimeout": _TIMEOUT,
    "time": Wrapper("fo", "format output"),
    "watch": Wrapper("nq", "interval equexit", joins=True),
    "nice": Wrapper("n", "adjustment"),
    "ionice": Wrapper("cn", "class classdata", inert="pPu"),
    "chrt": Wrapper("TPD", skips=1, inert="p"),
    "taskset": Wrapper(skips=1, inert="p"),
    "stdbuf": Wrapper("ioe", "input output error"),
    "flock": Wrapper("wE", "timeout wait conflict-exit-code", skips=1),
    "chroot": Wrapper(names="userspec groups", skips=1),
    "nsenter": Wrapper("tSG", "target setuid setgid"),
    "unshare": Wrapper("RwSG", "root wd setuid setgid"),
    "strace": Wrapper("abeEIoOpPsSuX", "output"),
    "ltrace": Wrapper("aAelnopsux", "output"),
    "sshpass": Wrapper("dfpP"),
    "caffeinate": Wrapper("tw"),
    "xvfb-run": Wrapper("efnpsw", "server-args server-num"),
    "command": Wrapper(inert="vV"),
    "exec": Wrapper("a"),
    "wsl": Wrapper("du", "distribution user cd"),
    "dotenv": Wrapper("efv", "file"),
    "dotenv run": _PLAIN,
    "env-cmd": Wrapper("efr", "file environments"),
    "direnv exec": Wrapper(skips=1),
    "aws-vault exec": Wrapper("d", "duration region", skips=1),
    "git submodule foreach": Wrapper(joins=True),
    "git bisect run": _PLAIN,
    "yarn workspace": Wrapper(skips=1),
    "uv run": Wrapper(
        "pw",
        "with with-requirements python project directory package extra group env-file",
        chdir="--directory",
    ),
    **dict.fromkeys(("uvx", "uv tool run"), _UVX),
    "pipx run": Wrapper(names="spec python"),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("pixi run", "hatch run"), Wrapper("e", "environment")),
    **dict.fromkeys(("npx", "pnpx", "bunx", "npm exec", "npm x", "bun x"), _NPX),
    **dict.fromkeys(("pnpm dlx", "pnpm exec", "yarn dlx", "yarn exec", "yarn run"), _NPX),
    **dict.fromkeys(("nohup", "setsid", "builtin", "busybox", "coproc", "unbuffer"), _PLAIN),
    **dict.fromkeys(("fakeroot", "chronic", "noglob", "nocorrect", "cross-env"), _PLAIN),
    **dict.fromkeys(("xcrun", "winpty", "bun run", "composer exec"), _PLAIN),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "devbox run"), _PLAIN),
    **dict.fromkeys(("bundle exec", "asdf exec", "rbenv exec", "pyenv exec"), _PLAIN),
    **dict.fromkeys(("microk8s", "k3s", "k0s"), _PLAIN),
    "volta run": Wrapper(names="node npm yarn"),
    "railway run": Wrapper("es", "environment service"),
}
# These run what follows `--`.
_AFTER_DASHES = frozenset(
    {"mise exec", "mise x", "rtx exec", "fnm exec", "op run", "doppler run", "dotenvx run"}
    | {"infisical run", "chamber exec", "opam exec"}
)
# These run an installed program for any word that is not a subcommand of their own.
_PACKAGE_MANAGERS = ("pnpm", "yarn", "bun")
_OWN_SUBCOMMANDS = """add audit bin build cache config create dedupe deploy env fetch global help i
    import info init install link list login logout ls npm outdated pack patch plugin pm prune
    publish rebuild remove rm root run set setup start store test un uninstall unlink unpublish up
    update upgrade version view why workspaces"""
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})
_WINDOWS_SHELLS = frozenset({"pwsh", "powershell", "cmd"})
WINDOWS_SUFFIXES = (".exe", ".cmd")  # `git.exe` runs `git`
_COMMAND_OPTION = frozenset({"su", "runuser", "flock", "script"})
_SCRIPT_OPTIONS = {"nix-shell": ("--run", "--command"), "nix": ("-c", "--command")}
_FIND_ACTIONS = {"find": ("-exec", "-execdir", "-ok", "-okdir")} | dict.fromkeys(
    ("fd", "fdfind"), ("-x", "-X", "--exec", "--exec-batch")
)
_PYTHONS = frozenset({"python", "python2", "python3", "py", "pypy", "pypy3"}).union(
    f"python3.{minor}" for minor in range(6, 20)
)

RUNNERS = {name.partition(" ")[0] for name in (*_WRAPPERS, *_AFTER_DASHES)}.union(
    _SHELLS, _WINDOWS_SHELLS, _COMMAND_OPTION, _SCRIPT_OPTIONS, _FIND_ACTIONS, _PYTHONS
) | {"eval", "trap"}
# These may run a command on another machine or in a container. See `remote`.
REMOTE_RUNNERS = frozenset(
    {"ssh", "docker", "podman", "nerdctl", "docker-compose", "podman-compose", "kubectl", "oc", "k"}
    | {"heroku", "fly", "flyctl", "vagrant", "gcloud", "lxc", "incus", "multipass"}
)


def launches(
    program: str, args: list[str], positionals: list[str], stdin: str | None
) -> Iterator[Launch]:
    """What one of RUNNERS runs. A script that is `stdin` is that very object."""
    if program.endswith(WINDOWS_SUFFIXES):
        yield Launch([program[:-4], *args])
    elif program in _SHELLS:
        yield from map(Launch, _shell_script(args, stdin))
    elif program in _PYTHONS:
        yield from map(Launch, _python_module(args))
    elif program == "eval":
        yield Launch(" ".join(args[1:] if args[:1] == ["--"] else args))
    elif program == "trap":
        yield from map(Launch, [word for word in args if not word.startswith("-")][:-1][:1])
    elif program in _FIND_ACTIONS:
        yield from map(Launch, _actions(args, _FIND_ACTIONS[program]))
    elif (script := _script_in_option(program, args)) is not None:
        yield Launch(script)
    elif launch := _launch(program, args, positionals):
        is_given_words = program == "xargs" and stdin is not None
        yield _with_input(launch, args, stdin or "") if is_given_words else launch
    elif program in ("su", "sudo") and stdin is not None:
        yield Launch(stdin)


def _launch(program: str, args: list[str], positionals: list[str]) -> Launch | None:
    for count in (2, 1, 0):
        name = " ".join([program, *positionals[:count]])
        if name in _WRAPPERS and count <= len(positionals):
            start = args.index(positionals[count - 1]) + 1 if count else 0
            launch = wrapped(_WRAPPERS[name], args[start:])
            return (
                launch and _without_version(launch) if _WRAPPERS[name] in (_NPX, _UVX) else launch
            )
        if name in _AFTER_DASHES and "--" in args:
            return Launch(args[args.index("--") + 1 :])
    if program in _PACKAGE_MANAGERS and positionals[:1] not in _own_subcommands():
        return Launch(args[args.index(positionals[0]) :])
    return None


def _own_subcommands() -> list[list[str]]:
    return [[], *([name] for name in _OWN_SUBCOMMANDS.split())]


def wrapped(wrapper: Wrapper, args: list[str]) -> Launch | None:
    at, skips, takes_options = 0, wrapper.skips, True
    folder = ""
    env: list[str] = []
    while at < len(args):
        word = args[at]
        at += 1
        if takes_options and word == "--":
            takes_options = False
        elif takes_options and word.startswith("-"):
            option, value = _option(wrapper, word)
            if option is None:
                return None
            if value is None:
                value = "".join(args[at : at + 1])
                at += 1
            if option in wrapper.chdir.split():
                folder = value
        elif skips:
            skips -= 1
        elif "=" in word and word.partition("=")[0].isidentifier():
            env.append(word)
        else:
            words = args[at - 1 :]
            command = " ".join(words).partition(" :::")[0] if wrapper.joins else words
            return Launch(command, folder, tuple(env))
    return None


def _option(wrapper: Wrapper, word: str) -> tuple[str | None, str | None]:
    """Its name, or None if it stops the launch; and its value, or None if that is the next word."""
    if word.startswith("--"):
        name, _, value = word.partition("=")
        return name, None if word[2:] in wrapper.names.split() else value
    for end, letter in enumerate(word[1:], 2):
        if letter in wrapper.inert:
            return None, None
        if letter in wrapper.letters:
            return f"-{letter}", word[end:] or None
    return word, ""


def _without_version(launch: Launch) -> Launch:
    """`npx prisma@latest` runs `prisma`."""
    package, *args = list(launch.command)
    launch.command = [package[:1] + package[1:].partition("@")[0].partition("==")[0], *args]
    return launch


def _with_input(launch: Launch, args: list[str], stdin: str) -> Launch:
    """`xargs` adds its input to the command's words, or puts it in place of the `-I` word."""
    words = list(launch.command)
    options = split_arguments("xargs", args[: -len(words)])[2]
    mark = next((option[3:] for option in options if option.startswith("-I=")), None)
    given = [word.strip("'\"") for word in stdin.split()]
    at = words.index(mark) if mark in words else len(words)
    if mark is None or mark in words:
        launch.command = [*words[:at], *given, *words[at + 1 :]]
    return launch


def _shell_script(args: list[str], stdin: str | None) -> Iterator[str]:
    letters, at = "", 0
    while at < len(args) and args[at].startswith(("-", "+")):
        word = args[at]
        is_short = not word.startswith("--")
        letters += word if is_short else ""
        has_value = word.endswith(("o", "O")) if is_short else word in ("--rcfile", "--init-file")
        at += 2 if has_value else 1
    operands = args[at:]
    if "c" in letters:
        yield from operands[:1]
    elif stdin is not None and ("s" in letters or operands[:1] in ([], ["/dev/stdin"])):
        yield stdin


def _python_module(args: list[str]) -> Iterator[list[str]]:
    """`python -m pip` runs `pip`."""
    words = iter(args)
    for word in words:
        option, value = _option(Wrapper("mWX", inert="c"), word)
        if option is None or not word.startswith("-"):
            return
        value = next(words, "") if value is None else value
        if option == "-m" and value:
            yield [value, *words]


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


def _script_in_option(program: str, args: list[str]) -> str | list[str] | None:
    if program == "env":
        return _split_string(args)
    if program == "npx" and args[:1] in (["-c"], ["--call"]):
        return " ".join(args[1:2])
    if program in _WINDOWS_SHELLS:
        starts = (at for at, word in enumerate(args, 1) if word.lower() in ("-c", "-command", "/c"))
        return next((" ".join(args[at:]) for at in starts), None)
    for at, word in enumerate(args[:-1] if program in _SCRIPT_OPTIONS else (), 1):
        if word in _SCRIPT_OPTIONS[program]:
            return args[at:] if program == "nix" else args[at]
    return command_option(args) if program in _COMMAND_OPTION else None


def command_option(args: list[str]) -> str | None:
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
