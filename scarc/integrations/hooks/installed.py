"""The hooks that are installed for the current project, for the commands that act as they do."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scarc.errors import InputError
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import ProjectState, has_bundle
from scarc.trust.locations import DEFAULT_BUNDLE


class Installed(NamedTuple):
    host: Host
    file: Path
    commands: dict[str, str]  # by event
    options: Options


def settings_in_reach(host: Host) -> list[Path]:
    """The files from which the host may take hooks here, with the user's own last."""
    state = ProjectState()
    roots = [state.root, state.main_root] if host.covers_worktrees else [state.root]
    names = [name for name in (host.personal_settings, host.settings) if name]
    files = [Path(root, name) for root in roots for name in names]
    return list(dict.fromkeys([*files, Path(host.user_settings())]))


def installed_hooks() -> Iterator[Installed]:
    """Settings that cannot be read hold none."""
    for host in HOSTS.values():
        for file in settings_in_reach(host):
            with suppress(InputError):
                if commands := settings.commands_in(host, file):
                    options = settings.options_in(host, next(iter(commands.values())))
                    options.locate(".")
                    yield Installed(host, file, commands, options)


def options_here() -> Options:
    """Those of the project's hook, or else the user's, or else the ones that `init` would write."""
    hooks = sorted(installed_hooks(), key=lambda hook: hook.options.is_global)
    if hooks:
        return hooks[0].options
    root = ProjectState().root
    options = Options(["--bundle", str(Path(root, DEFAULT_BUNDLE))])
    options.locate(".")
    if not has_bundle(root) and len(options.bundles) > 1:
        del options.bundles[0]
    return options


def recorded_files() -> list[Path]:
    """The project's default record, and any other that its own hooks write."""
    every = [options_here(), *(hook.options for hook in installed_hooks())]
    return list(dict.fromkeys(Path(file) for options in every for file in options.record_files()))
