"""Where statements begin. T-SQL needs no semicolons, and IF, BEGIN and LOOP hold statements."""

from collections.abc import Iterator

from scarc.rules.views.sql.definitions import DEFINES, OBJECTS, object_of
from scarc.rules.views.sql.tables import CHANGES_ROWS, split_with
from scarc.rules.views.sql.tokens import LineStart, Token, name_of, word_at

_CONTROLS = frozenset(
    "IF ELSE ELSIF ELSEIF WHILE FOR FOREACH FORALL LOOP REPEAT BEGIN END EXCEPTION WHEN CASE "
    "DECLARE DO <".split()
)
_SMALL = frozenset({"IF", "WHILE", "BEGIN", "DECLARE", "PRINT", "COMMIT", "ROLLBACK", "SET"})
_VERBS = (
    CHANGES_ROWS | DEFINES | {"SELECT", "WITH", "TRUNCATE", "GRANT", "REVOKE", "EXEC", "EXECUTE"}
)
_ONLY_IN_A_BLOCK = frozenset({"COPY", "REFRESH", "RENAME", "REPLACE", "UPSERT", "CALL"})
_STARTS = _VERBS | _SMALL | _ONLY_IN_A_BLOCK | {"END", "ELSE", "CASE"}
# After any other first word, only a new line can begin a statement: the text may be prose.
_KNOWN = _VERBS | _SMALL | _CONTROLS | {"USE", "RETURN", "THROW", "RAISERROR", "WAITFOR", "DBCC"}
_HOLDS_A_STATEMENT = frozenset(
    {"EXPLAIN", "DESCRIBE", "DESC", "PREPARE", "MERGE", "AUDIT", "PROFILE"}
)
_OPENS_A_BLOCK = frozenset({"BEGIN", "THEN", "ELSE", "LOOP", "DO", "IN", "REPEAT"})
# No statement ends with one of these.
_UNFINISHED = frozenset(
    "SELECT FROM WHERE AND OR NOT SET BY AS FOR KEY DO OF BEFORE AFTER INSTEAD UNION ALL DISTINCT "
    "INTERSECT EXCEPT MINUS JOIN INTO TABLE UPDATE DELETE COLUMN WITH BETWEEN LIKE IS IN WHEN THEN "
    "RETURNING SHOW , . = < > <= >= <> != + - / || :: := [".split()
)
_STANDALONE = frozenset({"TABLE", "DATABASE", "SCHEMA", "VIEW", "PROCEDURE", "PROC", "FUNCTION"})
_PLAIN_OBJECTS = frozenset("TABLE INDEX DATABASE SCHEMA VIEW SEQUENCE TYPE USER LOGIN ROLE".split())
_ROUTINES = frozenset({"PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "EVENT", "TASK"})


def statements_in(pieces: list[list[Token]]) -> Iterator[list[Token]]:
    """The statements of what lay between semicolons. A routine's body is defined, and not run."""
    at, may_close = 0, True
    while at < len(pieces):
        piece = pieces[at]
        yield from _split(piece)
        at += 1
        is_block = may_close and piece[0] in ("CREATE", "ALTER") and "BEGIN" in piece
        if is_block and object_of(piece) in _ROUTINES:
            end = _end_of_body(pieces, at - 1)
            at, may_close = end or at, end is not None


def _end_of_body(pieces: list[list[Token]], start: int) -> int | None:
    unclosed = 0
    for number in range(start, len(pieces)):
        piece = pieces[number]
        for at, token in enumerate(piece):
            after = word_at(piece, at + 1)
            if token in ("BEGIN", "CASE") and word_at(piece, at - 1) not in ("END", "."):
                unclosed += 0 if after in ("TRAN", "TRANSACTION") else 1
            elif token == "END" and after not in ("IF", "LOOP", "WHILE", "REPEAT", "FOR"):
                unclosed -= 1
        if unclosed <= 0:
            return number + 1
    return None


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    start = cases = 0
    for at, token in enumerate(tokens):
        if isinstance(token, list):
            continue
        if token == "#":  # an operator that T-SQL lacks, so what follows may well be a comment
            if word_at(tokens, start) not in _CONTROLS:
                break
        elif token not in _STARTS or at == start:
            continue
        elif token == "CASE" or (cases and token == "END"):
            cases += 1 if token == "CASE" else -1
        elif (not cases or word_at(tokens, start) in _CONTROLS) and _begins(tokens, start, at):
            yield tokens[start:at]
            start, cases = at, 0
    yield tokens[start:] if start else tokens


def _begins(tokens: list[Token], start: int, at: int) -> bool:
    """Whether the word at `at` begins a statement, after the one that began at `start`."""
    verb, word, before = word_at(tokens, start), word_at(tokens, at), word_at(tokens, at - 1)
    if word == "SET" and verb not in _CONTROLS and word_at(tokens, at + 1)[:1] != "@":
        return False
    is_in_block = verb in _CONTROLS or word_at(tokens, start + 1) == ":"  # a label
    if before == "LOOP" or (is_in_block and before in _OPENS_A_BLOCK):
        return word not in ("END", "ELSE") and (word != "REPLACE" or _has_name(tokens, at))
    if before in _UNFINISHED or word in _ONLY_IN_A_BLOCK or verb in _HOLDS_A_STATEMENT:
        return False
    if before == "ON" and verb != "SET":  # SET NOCOUNT ON
        return False
    if not (verb in _KNOWN or is_in_block or isinstance(tokens[at], LineStart)):
        return False
    if not _has_the_form(tokens, at, verb, is_in_block):
        return False
    return not _awaits(tokens[start : min(at, start + 200)], word)


def _has_name(tokens: list[Token], at: int) -> bool:
    after = word_at(tokens, at + 1)
    return bool(name_of(after)) or after[:1] in ("@", "?", "%", "$")


def _has_the_form(tokens: list[Token], at: int, verb: str, is_in_block: bool) -> bool:
    """Whether what follows a word fits a statement, and not an alias, a hint or an option."""
    word, after = word_at(tokens, at), word_at(tokens, at + 1)
    if word in ("END", "ELSE"):
        return after not in ("FROM", "WHERE", "SET", ",", "=") and verb not in ("CREATE", "ALTER")
    if word in _SMALL:
        is_clause = word == "IF" and verb in DEFINES and "EXISTS" in tokens[at + 1 : at + 3]
        is_alone = isinstance(tokens[at], LineStart) or word in ("BEGIN", "COMMIT", "SET")
        return is_alone and not is_clause and after not in ("FROM", "WHERE", "SET", ",", "=")
    if word in DEFINES:
        kind = object_of(tokens[at : at + 16])
        return is_in_block or kind in (_STANDALONE if verb == "ALTER" else OBJECTS)
    if word == "WITH":
        return is_in_block and bool(split_with(tokens[at : at + 200])[0])
    if word in ("SELECT", "EXEC", "EXECUTE"):
        return at + 1 < len(tokens) and after not in ("FROM", "WHERE", ",", "=")
    if word == "UPDATE" and "SET" not in tokens[at + 2 : at + 40]:
        return False
    if word == "TRUNCATE" and not is_in_block:
        return after == "TABLE" or (isinstance(tokens[at], LineStart) and verb != "ALTER")
    if word in ("MERGE", "GRANT", "REVOKE") and verb in ("ALTER", "REVOKE"):
        return False
    return _has_name(tokens, at) and after not in ("WHERE", "SET", "JOIN", "OPTION", "ROWS")


def _awaits(statement: list[Token], word: str) -> bool:
    """Whether a statement so far takes this word as a part of itself."""
    if statement[0] == "WITH":
        statement = split_with(statement)[1]
    verb = word_at(statement, 0)
    if not statement or verb == "MERGE":
        return True
    if verb in ("GRANT", "REVOKE", "DENY"):
        return "TO" not in statement and "FROM" not in statement
    if verb in ("CREATE", "ALTER"):
        is_query = word == "SELECT" and verb == "CREATE"
        return is_query or object_of(statement) not in _PLAIN_OBJECTS
    if verb in ("INSERT", "REPLACE", "UPSERT", "FROM") and word in ("SELECT", "EXEC", "EXECUTE"):
        return "SELECT" not in statement and ("VALUES" not in statement or "ALL" in statement)
    return word == "SELECT" and verb not in _KNOWN and verb != ""
