"""Makes tree nodes as lark reduces the grammar's rules."""

import json
from typing import Any

from lark import Token, Transformer, v_args

from scarc.rules.model import Truth, constant
from scarc.syntax import tree


class BadToken(Exception):
    """A token that fits the grammar but has no value."""

    def __init__(self, start: int, end: int, message: str, advice: str) -> None:
        self.start, self.end, self.message, self.advice = start, end, message, advice


def _span(first: Any, last: Any = None) -> tuple[int, int]:
    last = first if last is None else last
    return (
        first.start if isinstance(first, tree.Node) else first.start_pos,
        last.end if isinstance(last, tree.Node) else last.end_pos,
    )


def _word(token: Any) -> tree.Word:
    return tree.Word(token.start_pos, token.end_pos, token.value)


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    def start(self, *declarations: tree.Declaration) -> tuple[tree.Declaration, ...]:
        return declarations

    def import_(self, keyword: Token, path: tree.Literal, *names: tree.Word) -> tree.Import:
        return tree.Import(*_span(keyword, names[-1] if names else path), path, names)

    def let(self, keyword: Token, name: Token, value: Any) -> tree.Let:
        return tree.Let(*_span(keyword, value), self.let_name(name), value)

    def tool(self, keyword: Token, name: tree.ToolName, fields: tree.Fields) -> tree.Tool:
        return tree.Tool(*_span(keyword, fields), name, fields)

    def fields(self, *parts: Any) -> tree.Fields:
        return tree.Fields(*_span(parts[0], parts[-1]), parts[1:-1])

    def field(self, key: tree.Word, question: Token | None, type: tree.Type) -> tree.Field:
        return tree.Field(key.start, type.end, key, question is not None, type)

    def named_type(self, name: tree.Word) -> tree.Word:
        return name

    def list_type(self, opener: Token, element: tree.Type, closer: Token) -> tree.ListType:
        return tree.ListType(*_span(opener, closer), element)

    def choice_type(self, *choices: tree.Literal) -> tree.ChoiceType:
        return tree.ChoiceType(choices[0].start, choices[-1].end, choices)

    def constraint(self, keyword: Token, name: tree.Word, *body: Any) -> tree.Constraint:
        span = _span(keyword, body[-1])
        return tree.Constraint(*span, name, body[0].end_pos, body[1], body[2], body[3:-1])

    def when(self, keyword: Token, condition: tree.Group) -> tree.When:
        return tree.When(*_span(keyword, condition), condition)

    def block(self, keyword: Token, _: Token, tools: Any, *rest: Any) -> tree.Block:
        return tree.Block(*_span(keyword, rest[-1]), tools, rest[:-1])

    def tools(self, *names: tree.ToolName | tree.LetName) -> Any:
        return names

    def tool_name(self, name: Any) -> tree.ToolName:
        return tree.ToolName(*_span(name), name.value, isinstance(name, tree.Literal))

    def clause(self, keyword: Token, value: tree.Word | tree.Literal) -> tree.Clause:
        return tree.Clause(*_span(keyword, value), _word(keyword), value)

    def expect(self, keyword: Token, verdict: Token, *call: Any) -> tree.Expect:
        tool, args, context = call
        return tree.Expect(
            *_span(keyword, context or args), verdict == "block", tool, args, context
        )

    def object(self, *parts: Any) -> tree.Object:
        return tree.Object(*_span(parts[0], parts[-1]), "")  # the parser fills in the text

    def any_of(self, *parts: tree.Predicate) -> tree.Junction:
        return tree.Junction(parts[0].start, parts[-1].end, "or", parts)

    def all_of(self, *parts: tree.Predicate) -> tree.Junction:
        return tree.Junction(parts[0].start, parts[-1].end, "and", parts)

    def negation(self, keyword: Token, part: tree.Predicate) -> tree.Not:
        return tree.Not(*_span(keyword, part), part)

    def group(self, opener: Token, part: tree.Predicate, closer: Token) -> tree.Group:
        return tree.Group(*_span(opener, closer), part)

    def test(self, subject: tree.Subject, op: Token, operand: Any = None) -> tree.Test:
        return tree.Test(*_span(subject, operand or op), subject, _word(op), operand)

    def subject(self, head: Any, *steps: tree.Word | tree.Index) -> tree.Subject:
        return tree.Subject(head.start, steps[-1].end if steps else head.end, head, steps)

    def view(self, name: tree.Word, *rest: Any) -> tree.View:
        return tree.View(*_span(name, rest[-1]), name, rest[1:-1])

    def index(self, opener: Token, position: Token, closer: Token) -> tree.Index:
        if position == "*":
            return tree.Index(*_span(opener, closer), None)
        if not position.lstrip("-").isdigit() or len(position) > 18:
            raise BadToken(*_span(position), "an index is a whole number", "write `[0]` or `[*]`")
        return tree.Index(*_span(opener, closer), int(position))

    def list(self, *parts: Any) -> tree.List:
        return tree.List(*_span(parts[0], parts[-1]), parts[1:-1])

    def string(self, token: Token) -> tree.Literal:
        text = token.value
        if text[0] == "r" or "\\" not in text:
            return tree.Literal(*_span(token), text[text.index('"') + 1 : -1], text)
        try:
            return tree.Literal(*_span(token), json.loads(text, strict=False), text)
        except json.JSONDecodeError:
            message = "this string has an escape that JSON lacks"
            advice = 'for a pattern or a Windows path, write a raw string: r"\\d+"'
            raise BadToken(*_span(token), message, advice) from None

    def number(self, token: Token) -> tree.Literal:
        try:
            return tree.Literal(*_span(token), constant(json.loads(token)), token.value)
        except ValueError:
            message = "the number is past the limit of 4,300 digits"
            raise BadToken(*_span(token), message, "compare it as a string") from None

    def truth(self, token: Token) -> tree.Literal:
        return tree.Literal(*_span(token), Truth(token == "true"), token.value)

    def null(self, token: Token) -> tree.Null:
        return tree.Null(*_span(token))

    def key(self, token: Any) -> tree.Word:
        return tree.Word(token.start_pos, token.end_pos, token.value.strip("`"))

    def name(self, token: Token) -> tree.Word:
        return _word(token)

    def star(self, token: Token) -> tree.Star:
        return tree.Star(*_span(token))

    def variable(self, token: Token) -> tree.Variable:
        return tree.Variable(*_span(token), token[1:])

    def let_name(self, token: Token) -> tree.LetName:
        return tree.LetName(*_span(token), token[1:])
