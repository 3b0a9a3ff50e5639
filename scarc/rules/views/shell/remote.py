"""The script that `ssh`, `docker exec` and their like run on another machine or in a container."""

from itertools import pairwise
from shlex import join, quote

from scarc.rules.views.shell.wrappers import Wrapper, command_option, wrapped

_SSH = Wrapper("BbcDEeFIiJLlmOoPpQRSWw", skips=1, inert="GNV", joins=True)
_CONTAINER = Wrapper(
    "acehlmpuvw",
    """env env-file user workdir index name volume volumes-from mount publish network net label
    entrypoint platform hostname memory cpus gpus restart add-host cap-add cap-drop device pull
    security-opt shm-size tmpfs ulimit link dns ipc pid runtime log-driver""",
    skips=1,
    chdir="-w --workdir",
)
_POD = Wrapper("cn", "container namespace context", skips=1)
_HEROKU = Wrapper("aers", "app env remote size type", joins=True)


def remote_script(
    program: str, args: list[str], positionals: list[str], stdin: str | None
) -> str | None:
    """`program` is one of REMOTE_RUNNERS. The script has the input that the command is given."""
    script = _script(program, args, positionals)
    if stdin is None or not script:
        return stdin if program == "ssh" and not script else script
    return f"{{ {script}\n}} <<< {quote(stdin)}"


def _script(program: str, args: list[str], positionals: list[str]) -> str | None:
    after_dashes = args[args.index("--") + 1 :] if "--" in args else []
    if program == "ssh":
        return _launched(_SSH, args)
    if program in ("fly", "flyctl", "vagrant", "gcloud"):
        given = command_option(["-c" if word == "-C" else word for word in args])
        return given or " ".join(after_dashes) if "ssh" in positionals[:2] else None
    words = positionals[1:] if positionals[:1] in (["compose"], ["container"]) else positionals
    if not words or words[0] not in ("exec", "run", "rsh"):
        return None
    rest = args[args.index(words[0]) + 1 :]
    if program == "heroku":
        # Its own options may also follow the command, where they do no harm.
        return _launched(_HEROKU, rest)
    if program in ("kubectl", "oc", "k", "lxc", "incus", "multipass"):
        return join(after_dashes) if after_dashes else _launched(_POD, rest)
    return _launched(_CONTAINER, rest)


def _launched(wrapper: Wrapper, args: list[str]) -> str | None:
    launch = wrapped(wrapper, args)
    if launch is None:
        return None
    env = list(launch.env)
    if wrapper is _CONTAINER:
        own = args[: -len(launch.command)]
        env += [value for name, value in pairwise(own) if name in ("-e", "--env")]
    pairs = (setting.partition("=") for setting in env)
    settings = [f"{name}={quote(value)}" for name, _, value in pairs if name.isidentifier()]
    moves = ["cd", quote(launch.folder), "&&"] if launch.folder else []
    command = launch.command if isinstance(launch.command, str) else join(launch.command)
    return " ".join([*moves, *settings, command])
