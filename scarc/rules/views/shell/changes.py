"""Which files a program changes, going by its arguments."""

from scarc.rules.views.path import placed

_DELETERS = ("rm", "unlink", "rmdir", "shred", "srm", "trash", "rimraf", "truncate", "sponge")
_WINDOWS_DELETERS = ("Remove-Item", "remove-item", "del", "rd", "Clear-Content")
_COPIERS = ("cp", "mv", "ln", "install", "rsync", "Copy-Item", "Move-Item")
_EDITORS = ("sed", "gsed", "perl", "yq")
_OWNERS = ("chmod", "chown", "chgrp", "chattr")
_OUTPUT_OPTIONS = {
    "curl": ("-o=", "--output="),
    "wget": ("-O=", "--output-document="),
    "sort": ("-o=", "--output="),
    **dict.fromkeys(("dd", "dcfldd"), ("of=",)),
}
_WRITERS = ("tee", "Set-Content", "Add-Content", "Out-File")
CHANGERS = frozenset(_DELETERS).union(
    _WINDOWS_DELETERS, _COPIERS, _EDITORS, _OWNERS, _OUTPUT_OPTIONS, _WRITERS, ("git",)
)


def changed_files(
    program: str, flags: list[str], options: list[str], positionals: list[str], folder: str
) -> tuple[list[str], list[str]]:
    """For one of CHANGERS: the files whose content is lost, and the others that it changes."""
    if program == "git":
        is_in_tree = {"--cached", "--staged"}.isdisjoint(flags) or "--worktree" in flags
        changes = positionals[:1] in (["rm"], ["mv"], ["checkout"], ["restore"]) and is_in_tree
        return [], positionals[1:] if changes else []
    if program in _EDITORS:
        return [], positionals if "-i" in flags or {"--in-place", "--inplace"} & {*flags} else []
    if program in _OWNERS:
        return [], positionals
    if program in _OUTPUT_OPTIONS:
        given = (one for one in options + positionals if one.startswith(_OUTPUT_OPTIONS[program]))
        return [placed(one.partition("=")[2], folder) for one in given], []
    if program in _WRITERS:
        files = positionals if program == "tee" else positionals[:1]
        appends = program == "Add-Content" or {"-a", "--append", "-Append"} & {*flags}
        return ([], files) if appends else (files, [])
    if program not in _COPIERS:
        return positionals, []
    sources, copies = _copies(options, positionals, folder)
    moved = sources if program in ("mv", "Move-Item") else []
    return ([], moved + copies) if {"-n", "--no-clobber"} & {*flags} else (copies, moved)


def _copies(options: list[str], positionals: list[str], folder: str) -> tuple[list[str], list[str]]:
    """The sources and their copies. The last word is a file unless it is plainly a folder."""
    given = [one for one in options if one.startswith(("-t=", "--target-directory="))]
    sources = positionals if given else positionals[:-1]
    if not sources:
        return [], []
    target = given[0].partition("=")[2] if given else positionals[-1]
    names = (source.rstrip("/").rpartition("/")[2] for source in sources)
    inside = [placed(f"{target.rstrip('/')}/{name}", folder) for name in names]
    is_folder = given or len(sources) > 1 or target.rpartition("/")[2] in ("", ".", "..", "~")
    return sources, inside if is_folder else [target]
