"""Any part of the tree written on one line, without its comments."""

import re
from collections.abc import Sequence

from scarc.rules.notation import json_text, key_text
from scarc.syntax import tree
from scarc.syntax.lexer import json_end

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"]')


def joined(nodes: Sequence[tree.Node], separator: str) -> str:
    return separator.join(map(one_line, nodes))


def field_label(field: tree.Field) -> str:
    return one_line(field.key) + ("?: " if field.is_optional else ": ")


def json_items(array: tree.Object) -> list[str]:
    """The items of a JSON array, each on one line."""
    text, items, at = one_line(array), [], 1
    while at < len(text) - 1:
        end = json_end(text, at)
        items.append(text[at:end])
        at = end + len(", ")
    return items


def one_line(node: tree.Node) -> str:
    match node:
        case tree.Word():
            return key_text(node.text)
        case tree.Literal():
            return node.spelling
        case tree.LetName():
            return "@" + node.name
        case tree.Variable():
            return "$" + node.name
        case tree.Star():
            return "*"
        case tree.Index():
            return f"[{'*' if node.position is None else node.position}]"
        case tree.List():
            return f"[{joined(node.items, ', ')}]"
        case tree.View():
            return f"{one_line(node.name)}({joined(node.inputs, ' | ')})"
        case tree.Subject():
            steps = ("." * isinstance(step, tree.Word) + one_line(step) for step in node.steps)
            head, rest = one_line(node.head), "".join(steps)
            return rest if head == rest[:1] == "." else head + rest
        case tree.Element():
            return "."
        case tree.Filter():
            return f"[{one_line(node.predicate)}]"
        case tree.Past():
            return f"{node.name.text}({joined(node.tools, ' | ')})"
        case tree.Amount():
            return " ".join(
                one.text if isinstance(one, tree.Word) else one_line(one) for one in node.parts
            )
        case tree.Test():
            operand = f" {one_line(node.operand)}" if node.operand else ""
            return f"{one_line(node.subject)} {node.op.text}{operand}"
        case tree.Not():
            return "not " + one_line(node.part)
        case tree.Junction():
            return joined(node.parts, f" {node.word} ")
        case tree.Group():
            return f"({one_line(node.part)})"
        case tree.ToolName():
            return json_text(node.text) if node.is_quoted else node.text
        case tree.Block():
            return (
                f"block ({', '.join([joined(node.tools, ' | '), *map(one_line, node.predicates)])})"
            )
        case tree.Clause():
            return f"{node.keyword.text} {one_line(node.value)}"
        case tree.Object():
            tokens = _JSON_TOKEN.findall(node.text)
            return "".join(token + " " if token in ",:" else token for token in tokens)
        case tree.Expect():
            call = joined([*filter(None, [node.tool]), node.args], " ")
            context = f" with {one_line(node.context)}" if node.context else ""
            after = f" after {one_line(node.after)}" if node.after else ""
            return f"expect {'block' if node.blocked else 'allow'} {call}{context}{after}"
        case tree.ListType():
            return f"[{one_line(node.element)}]"
        case tree.ChoiceType():
            return joined(node.choices, " | ")
        case tree.Field():
            return field_label(node) + one_line(node.type)
        case tree.Fields():
            return f"{{ {joined(node.fields, ', ')} }}" if node.fields else "{}"
        case tree.Alias():
            return f"alias {one_line(node.name)} = {joined(node.others, ' | ')}"
        case tree.Import():
            excepted = f" except {joined(node.excepted, ', ')}" if node.excepted else ""
            return f"import {node.path.spelling}{excepted}"
    assert isinstance(node, tree.Null)
    return "null"
