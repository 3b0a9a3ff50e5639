"""The commands that change a shell's state: its folder, its variables, or whether it goes on."""

from scarc.rules.views.shell.state import (
    MOST_REMEMBERED,
    Outcomes,
    State,
    folder_after,
    is_decided,
)

ELEMENT_END = "\0"  # which no value of bash can hold
DECLARERS = frozenset({"export", "declare", "typeset", "local", "readonly"})
_READERS = frozenset({"read", "mapfile", "readarray", "getopts", "let"})
CHANGES_STATE = DECLARERS.union(
    _READERS, ("cd", "pushd", "popd", "mkdir", "set", "unset", "exit", "return", "shift")
)
_LONGEST_FOLDER = 4096  # PATH_MAX


def after_command(program: str, args: list[str], operands: list[str], state: State) -> Outcomes:
    """`program` is one of CHANGES_STATE."""
    if program in ("cd", "pushd", "popd"):
        return _after_moving(program, operands, "-" in args, state)
    if program in ("exit", "return"):
        return (), ()
    if program == "mkdir":
        state = state.copy()
        made = (folder_after(state.folder, name) for name in operands[:MOST_REMEMBERED])
        state.made = (*state.made, *made)[-MOST_REMEMBERED:]
    elif program == "set":
        state = _after_set(args, state)
    elif program == "shift":
        for name in filter(str.isdigit, state.variables):
            state = state.with_variable(name, None)
    elif program in DECLARERS:
        exports = program == "export" or "-x" in args
        for word in operands:
            state = assigned(word, state) if "=" in word else state
            state = _exported(word, state) if exports else state
        return (state,), ()
    else:
        for word in operands:
            state = state.with_variable(word.partition("=")[0].rstrip("+-"), None)
            if program == "unset" and word in state.exported:
                del state.exported[word]  # the copy that `with_variable` has just made
    states = (state,)
    return states, states


def assigned(assignment: str, state: State) -> State:
    name, _, value = assignment.partition("=")
    is_plain = name.isidentifier() and is_decided(value)
    name = name.partition("[")[0].rstrip("+")
    return state.with_variable(f"{name}[@]", None).with_variable(name, value if is_plain else None)


def with_array(name: str, words: list[str], state: State) -> State:
    """Its elements are kept as one value, under the name by which they are all expanded."""
    value = ELEMENT_END.join(words)
    is_plain = name.isidentifier() and is_decided(value)
    name = name.rstrip("+")
    return state.with_variable(name, None).with_variable(f"{name}[@]", value if is_plain else None)


def _exported(word: str, state: State) -> State:
    name, has_value, value = word.partition("=")
    state = state.copy()
    if len(state.exported) < MOST_REMEMBERED:
        value = value if has_value else state.variables.get(name, f"${name}")
        state.exported = {**state.exported, name: value}
    return state


def _after_set(args: list[str], state: State) -> State:
    for word, following in zip(args, [*args[1:], ""], strict=False):
        if word == "--" or not word.startswith(("-", "+")):
            continue
        if "e" in word or (word.endswith("o") and following == "errexit"):
            state = state.copy()
            state.exits_on_error = word[0] == "-"
    return state


def _after_moving(program: str, operands: list[str], goes_back: bool, state: State) -> Outcomes:
    moved = state.copy()
    moved.previous = state.folder
    if program == "popd":
        if not state.stack:
            return (), (state,)
        moved.folder, moved.stack = state.stack[-1], state.stack[:-1]
        return (moved,), ()
    target = operands[0] if operands else state.variables.get("HOME", "~")
    moved.folder = state.previous if goes_back else folder_after(state.folder, target)
    if program == "pushd":
        moved.stack = (*state.stack, state.folder)[-MOST_REMEMBERED:]
    if len(moved.folder) > _LONGEST_FOLDER:
        return (), (state,)
    if _surely_exists(moved.folder, state):
        return (moved,), ()
    # An empty variable leaves the shell where it is, and `cd` reports no failure.
    may_be_empty = moved.folder.rpartition("/")[2].startswith(("$", "`")) and (
        "/" not in target and ":?" not in target
    )
    return (moved, state) if may_be_empty else (moved,), (state,)


def _surely_exists(folder: str, state: State) -> bool:
    if folder in ("/", "~", ".") or folder.endswith("XXX") or not folder.strip("./"):
        return True
    return any(f"{known}/".startswith(f"{folder}/") for known in (state.folder, *state.made))
