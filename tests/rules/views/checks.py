"""The views against something independent, on the real corpora. Also run by the benchmarks."""

import random

import pglast
import pglast.visitors

from scarc.rules.values import Undecided
from scarc.rules.views.shell.reader import read_script
from scarc.rules.views.sql.reader import read_sql
from tests.rules.views.shfmt import disagreements

VERBS = {
    "InsertStmt": {"INSERT"},
    "UpdateStmt": {"UPDATE"},
    "DeleteStmt": {"DELETE"},
    "MergeStmt": {"MERGE"},
    "SelectStmt": {"SELECT", "VALUES", "TABLE"},
    "TruncateStmt": {"TRUNCATE"},
    "ExplainStmt": {"EXPLAIN"},
    "CopyStmt": {"COPY"},
    "GrantStmt": {"GRANT", "REVOKE"},
    "GrantRoleStmt": {"GRANT", "REVOKE"},
    "RenameStmt": {"ALTER"},
    **{
        kind: {"CREATE"}
        for kind in ["IndexStmt", "ViewStmt", "DefineStmt", "RuleStmt", "CompositeTypeStmt"]
    },
}
ROW_STATEMENTS = ("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt")
# The view must find each that PostgreSQL does. It also finds some that PostgreSQL files elsewhere,
# such as COALESCE and the columns of an INSERT.
TERMS = ("schemas", "columns", "functions", "literals")


def unreadable_lines(lines):
    return [
        line for line in lines if any(isinstance(c["args"], Undecided) for c in read_script(line))
    ]


def misread_scripts(lines, count, seed=0):
    """Of scripts of four real lines: how many shfmt could judge, and those that differ."""
    rng = random.Random(seed)
    # A here-document or a final backslash rightly takes in the next line.
    whole = [line for line in lines if "<<" not in line.replace("<<<", "") and line[-1] != "\\"]
    scripts = (rng.sample(whole, 4) for _ in range(count))
    return disagreements(["\n".join(parts) for parts in scripts])


class _Relations(pglast.visitors.Visitor):
    def __init__(self):
        self.named, self.defined, self.schemas = set(), set(), set()
        self.columns, self.functions, self.literals = set(), set(), set()

    def visit_RangeVar(self, ancestors, node):
        if not any(isinstance(parent, pglast.ast.LockingClause) for parent in _parents(ancestors)):
            self.named.add(node.relname.lower())
            self.schemas.update([node.schemaname.lower()] if node.schemaname else [])

    def visit_ColumnRef(self, ancestors, node):
        self.columns.add(getattr(node.fields[-1], "sval", "*").lower())

    def visit_FuncCall(self, ancestors, node):
        if node.funcformat == pglast.enums.CoercionForm.COERCE_EXPLICIT_CALL:
            *schema, name = (part.sval.lower() for part in node.funcname)
            if schema != ["pg_catalog"]:  # which the parser also puts in for LIKE … ESCAPE
                self.functions.add(name)
                self.schemas.update(schema[-1:])

    def visit_A_Const(self, ancestors, node):
        is_unit = any(
            isinstance(parent, pglast.ast.FuncCall) and parent.funcname[-1].sval == "extract"
            for parent in _parents(ancestors)
        )
        if isinstance(node.val, pglast.ast.String) and not is_unit:
            self.literals.add(node.val.sval)

    def visit_CommonTableExpr(self, ancestors, node):
        self.defined.add(node.ctename.lower())


def _assignments(statement):
    """The columns that get a value, and the pairs of a column and its string."""
    conflict = getattr(statement, "onConflictClause", None)
    targets = getattr(conflict or statement, "targetList", None) or ()
    columns = getattr(statement, "cols", None) or ()
    pairs = [(one, one.val) for one in targets]
    for row in getattr(getattr(statement, "selectStmt", None), "valuesLists", None) or ():
        pairs += zip(columns, row, strict=False)
    strings = {
        (column.name.lower(), value.val.sval)
        for column, value in pairs
        if isinstance(getattr(value, "val", None), pglast.ast.String) and not column.indirection
    }
    return {one.name.lower() for one in (*targets, *columns)}, strings


def _parents(ancestors):
    while ancestors is not None:
        yield ancestors.node
        ancestors = ancestors.parent


def sql_disagreements(texts):
    """For each field: how many statements PostgreSQL's parser could judge, and those that differ."""
    results = {field: [0, []] for field in ("verb", "tables", "filtered", "rows", *TERMS)}

    def note(field, agrees, text):
        results[field][0] += 1
        results[field][1] += [] if agrees else [text]

    for text in texts:
        try:
            statement = pglast.parse_sql(text)[0].stmt
        except (pglast.Error, IndexError):
            continue
        kind, ours = type(statement).__name__, read_sql(text)[0]
        by_prefix = {verb for verb in ("CREATE", "ALTER", "DROP") if kind.upper().startswith(verb)}
        if verbs := VERBS.get(kind) or by_prefix:
            note("verb", ours["verb"] in verbs, text)
        if kind in ("UpdateStmt", "DeleteStmt"):
            where = statement.whereClause
            is_constant = isinstance(where, pglast.ast.A_Const) and getattr(where.val, "boolval", 0)
            note("filtered", ours["filtered"] == (where is not None and not is_constant), text)
        if kind in ("InsertStmt", "UpdateStmt"):
            assigned, strings = _assignments(statement)
            given = {pair for row in ours["rows"] for pair in row.items()}
            note("rows", set(ours["assigned"]) == assigned and strings <= given, text)
        if kind in ROW_STATEMENTS:
            relations = _Relations()
            relations(statement)
            note(
                "tables",
                relations.named - relations.defined <= set(ours["tables"]) <= relations.named,
                text,
            )
            for field in TERMS:
                note(field, getattr(relations, field) <= set(ours[field]), text)
    return results
