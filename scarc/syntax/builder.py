"""Makes tree nodes as lark shifts the grammar's terminals and reduces its rules."""

import json
from typing import Any

from scarc.rules.limits import MAX_PATTERN_LENGTH
from scarc.rules.model import Truth, constant
from scarc.rules.numbers import SECONDS_IN, multiply
from scarc.syntax import tree
from scarc.syntax.lexer import Token
from scarc.syntax.mistakes import bad_escape, long_tool_name
from scarc.syntax.problem import Problem, Stop

Parts = list[Any]

_INDEX_DIGITS = 18


class Builder:
    """Lark calls the method that has the name of the terminal or the rule."""

    def STRING(self, token: Token) -> tree.Literal:
        text = token.text
        if text[0] == "r" or "\\" not in text:
            return tree.Literal(token.start, token.end, text[text.index('"') + 1 : -1], text)
        try:
            return tree.Literal(token.start, token.end, json.loads(text, strict=False), text)
        except json.JSONDecodeError:
            raise Stop(bad_escape(token)) from None

    def NUMBER(self, token: Token) -> tree.Literal:
        try:
            value = constant(json.loads(token.text))
        except ValueError:
            message = "the number is past the limit of 4,300 digits"
            advice = "compare it as a string"
            raise Stop(Problem("limit", token.start, token.end, message, advice)) from None
        return tree.Literal(token.start, token.end, value, token.text)

    def DURATION(self, token: Token) -> tree.Literal:
        seconds = multiply(json.loads(token.text[:-1]), SECONDS_IN[token.text[-1]])
        value = seconds if isinstance(seconds, int) else float(seconds)
        return tree.Literal(token.start, token.end, value, token.text)

    def ELEMENT(self, token: Token) -> tree.Element:
        return tree.Element(token.start, token.end)

    ELEMENT_DOT = ELEMENT

    def TRUTH(self, token: Token) -> tree.Literal:
        return tree.Literal(token.start, token.end, Truth(token.text == "true"), token.text)

    def NULL(self, token: Token) -> tree.Null:
        return tree.Null(token.start, token.end)

    def QUOTED_KEY(self, token: Token) -> tree.Word:
        return tree.Word(token.start, token.end, token.text[1:-1])

    def STAR(self, token: Token) -> tree.Star:
        return tree.Star(token.start, token.end)

    def VARIABLE(self, token: Token) -> tree.Variable:
        return tree.Variable(token.start, token.end, token.text[1:])

    def LET_NAME(self, token: Token) -> tree.LetName:
        return tree.LetName(token.start, token.end, token.text[1:])

    def OBJECT(self, token: Token) -> tree.Object:
        return tree.Object(token.start, token.end, token.text)

    ARRAY = OBJECT

    def file(self, declarations: Parts) -> tuple[tree.Declaration, ...]:
        return tuple(declarations)

    def rest_of_rule(self, parts: Parts) -> tuple[()]:
        return ()

    def import_(self, parts: Parts) -> tree.Import:
        return tree.Import(parts[0].start, parts[-1].end, parts[1], tuple(parts[2:]))

    def let(self, parts: Parts) -> tree.Let:
        keyword, name, value = parts
        return tree.Let(keyword.start, value.end, name, value)

    def tool(self, parts: Parts) -> tree.Tool:
        keyword, name, fields, result = parts
        return tree.Tool(keyword.start, (result or fields).end, name, fields, result)

    def alias(self, parts: Parts) -> tree.Alias:
        keyword, name, *others = parts
        return tree.Alias(keyword.start, others[-1].end, name, tuple(others))

    def fields(self, parts: Parts) -> tree.Fields:
        return tree.Fields(parts[0].start, parts[-1].end, tuple(parts[1:-1]))

    def field(self, parts: Parts) -> tree.Field:
        key, question, type = parts
        return tree.Field(key.start, type.end, key, question is not None, type)

    def list_type(self, parts: Parts) -> tree.ListType:
        opener, element, closer = parts
        return tree.ListType(opener.start, closer.end, element)

    def choice_type(self, choices: Parts) -> tree.ChoiceType:
        return tree.ChoiceType(choices[0].start, choices[-1].end, tuple(choices))

    def constraint(self, parts: Parts) -> tree.Constraint:
        keyword, name, opener, when, block, *clauses, closer = parts
        return tree.Constraint(
            keyword.start, closer.end, name, opener.end, when, block, tuple(clauses)
        )

    def when(self, parts: Parts) -> tree.When:
        keyword, condition = parts
        return tree.When(keyword.start, condition.end, condition)

    def block(self, parts: Parts) -> tree.Block:
        keyword, _, tools, *predicates, closer = parts
        return tree.Block(keyword.start, closer.end, tools, tuple(predicates))

    def tools(self, names: Parts) -> tuple[tree.ToolName | tree.LetName, ...]:
        return tuple(names)

    def tool_name(self, parts: Parts) -> tree.ToolName:
        (name,) = parts
        if name.end - name.start > MAX_PATTERN_LENGTH:
            raise Stop(long_tool_name(name))
        is_quoted = isinstance(name, tree.Literal)
        return tree.ToolName(
            name.start, name.end, name.value if is_quoted else name.text, is_quoted
        )

    def clause(self, parts: Parts) -> tree.Clause:
        keyword, value = parts
        return tree.Clause(keyword.start, value.end, keyword, value)

    def expect(self, parts: Parts) -> tree.Expect:
        keyword, verdict, tool, args, context, after = parts
        end = (after or context or args).end
        return tree.Expect(keyword.start, end, verdict.text == "block", tool, args, context, after)

    def any_of(self, parts: Parts) -> tree.Junction:
        return tree.Junction(parts[0].start, parts[-1].end, "or", tuple(parts))

    def all_of(self, parts: Parts) -> tree.Junction:
        return tree.Junction(parts[0].start, parts[-1].end, "and", tuple(parts))

    def negation(self, parts: Parts) -> tree.Not:
        keyword, part = parts
        return tree.Not(keyword.start, part.end, part)

    def group(self, parts: Parts) -> tree.Group:
        opener, part, closer = parts
        return tree.Group(opener.start, closer.end, part)

    def test(self, parts: Parts) -> tree.Test:
        subject, op = parts[:2]
        operand = parts[2] if parts[2:] else None
        match operand:
            case tree.Subject(head=tree.LetName() | tree.Variable() as name, steps=()):
                operand = name
        return tree.Test(subject.start, parts[-1].end, subject, op, operand)

    def amount(self, parts: Parts) -> tree.Term | tree.Amount:
        first: tree.Term = parts[0]
        return tree.Amount(first.start, parts[-1].end, tuple(parts)) if parts[1:] else first

    def past(self, parts: Parts) -> tree.Past:
        name, _, tools, closer = parts
        return tree.Past(name.start, closer.end, name, tools)

    def filter(self, parts: Parts) -> tree.Filter:
        opener, predicate, closer = parts
        return tree.Filter(opener.start, closer.end, predicate)

    def subject(self, parts: Parts) -> tree.Subject:
        return tree.Subject(parts[0].start, parts[-1].end, parts[0], tuple(parts[1:]))

    def view(self, parts: Parts) -> tree.View:
        name, _, *inputs, closer = parts
        return tree.View(name.start, closer.end, name, tuple(inputs))

    def index(self, parts: Parts) -> tree.Index:
        opener, position, closer = parts
        if isinstance(position, tree.Star):
            return tree.Index(opener.start, closer.end, None)
        if not position.spelling.lstrip("-").isdigit() or len(position.spelling) > _INDEX_DIGITS:
            message, advice = "an index is a whole number", "write `[0]` or `[*]`"
            raise Stop(Problem("syntax", position.start, position.end, message, advice))
        return tree.Index(opener.start, closer.end, position.value)

    def list(self, parts: Parts) -> tree.List:
        return tree.List(parts[0].start, parts[-1].end, tuple(parts[1:-1]))
