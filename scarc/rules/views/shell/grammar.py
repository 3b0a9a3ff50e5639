"""Bash's grammar, kept down to what decides which commands would run."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TypeAlias

from scarc.rules.views.shell.words import BashSyntaxError, WordReader, joined

_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
_SIMPLE_WORDS = re.compile(r"""(?:[^ \t\n;&|<>()'"\\$`#{]++(?:[ \t]++|(?![^\n;&|)])))++""")
_BARE_WORD = re.compile(r"[^ \t\n;&|<>()]{0,9}")
_PIPELINE_PREFIX = (
    r"!(?=[ \t])|(?:time(?:[ \t]+-p)?|coproc(?:[ \t]+\w+)??)"
    r"(?=[ \t]*\(|[ \t]+(?:[{!]|\[\[|if|for|while|until|case)\s)"
)
_REDIRECTION = r"([0-9]+|\{\w+\})?(<<<|<<-?|<>|<&|>>|>&|>\||[<>](?!\())|(&>>?)"
_ASSIGNMENT = r"[A-Za-z_][A-Za-z0-9_]*(?:\[[^\]\n]*\])?\+?="
_FUNCTION_PARENS = r"\([ \t]*\)"
_CASE_ENDS = (";;&", ";;", ";&")
_CLOSING_KEYWORDS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_KEYWORDS = _CLOSING_KEYWORDS.union(
    ("if", "for", "select", "while", "until", "case", "function", "in", "{", "[[", "]]")
)


class Stage:
    """One place in a pipeline: a simple command's words, or a compound statement's blocks."""

    keyword = ""  # of a compound statement: `(`, `{`, `if`, `for`, `function`, …
    name = ""  # of a function, or of a loop's variable
    stdin: str | None = None
    arrays: dict[str, list[str]] = {}  # noqa: RUF012
    # These three are of the whole pipeline, and its first stage has them.
    joiner = ""  # the `&&` or `||` before it
    is_negated = False
    in_background = False

    def __init__(self) -> None:
        self.words: list[str] = []  # for a loop, those that it goes through
        self.assignments: list[str] = []
        self.redirections: list[tuple[str, str, str]] = []  # descriptor, operator and file
        self.blocks: list[Script] = []
        self.substitutions: list[Script | str] = []


Script: TypeAlias = list[list[Stage]]


def parse_script(text: str, depth: int) -> Script:
    """A script's pipelines. Raises BashSyntaxError."""
    parser = _Parser(text, depth)
    script = parser.statements()
    if parser.at < len(text):
        raise BashSyntaxError
    return script


class _Parser(WordReader):
    def __init__(self, text: str, depth: int) -> None:
        super().__init__(text, depth)
        self._stage = Stage()
        self._here_documents: list[tuple[Stage, str, bool, bool]] = []
        self._substitutions_open = 0

    def substitution(self) -> Script:
        stage, waiting = self._stage, self._here_documents
        self._here_documents = []
        self._substitutions_open += 1
        script = self.statements()
        stage.substitutions.append(script)
        self._substitutions_open -= 1
        self._stage, self._here_documents = stage, waiting + self._here_documents
        self._expect(")")
        return script

    def backticks(self, script: str) -> None:
        self._stage.substitutions.append(script)

    def statements(self) -> Script:
        self.descend()
        text = self.text
        script: Script = []
        while (char := self._skip_lines()) and char not in ");":
            if self._keyword() in _CLOSING_KEYWORDS:
                break
            first = self._pipeline()
            script.append(first)
            while (joiner := text[self.at : self.at + 2]) in ("&&", "||"):
                self.at += 2
                self._skip_lines()
                script.append(self._pipeline())
                script[-1][0].joiner = joiner
            char = text[self.at : self.at + 1]
            if char == "&":
                first[0].in_background = True
                self.at += 1
            elif char == ";" and not text.startswith(_CASE_ENDS, self.at):
                self.at += 1
            elif char != "\n":
                break
        self.depth -= 1
        return script

    def _pipeline(self) -> list[Stage]:
        text = self.text
        is_negated = False
        while text.startswith(("!", "time", "coproc"), self.at) and (
            prefix := self._match(_PIPELINE_PREFIX)
        ):
            is_negated ^= prefix[0] == "!"
            self.at = prefix.end()
            self._skip_blanks()
        stages = [self._command()]
        stages[0].is_negated = is_negated
        while text.startswith("|", self.at) and not text.startswith("||", self.at):
            self.at += 2 if text.startswith("|&", self.at) else 1
            self._skip_lines()
            stages.append(self._command())
        return stages

    def _command(self) -> Stage:
        stage = self._stage = Stage()
        keyword = self._keyword()
        if keyword or self.text.startswith("(", self.at):
            self.at += len(keyword)
            stage.keyword = keyword or "("
            self._compound(stage, keyword)
            self._stage = stage
            while self._skip_blanks() and self._redirection():
                pass
        else:
            self._simple(stage)
        return stage

    def _simple(self, stage: Stage) -> None:
        text, start, words = self.text, self.at, stage.words
        while (char := self._skip_blanks()) and char not in "\n;|)":
            run = _SIMPLE_WORDS.match(text, self.at)
            if run and (words or "=" not in run[0]):
                words += filter(None, run[0].replace("\t", " ").split(" "))
                self.at = run.end()
            elif self._redirection():
                pass
            elif char == "(" and len(words) == 1 and (parens := self._match(_FUNCTION_PARENS)):
                self.at = parens.end()
                stage.keyword, stage.name = "function", words.pop()
                self._function_body(stage)
                return
            else:
                at = self.at
                word = self.word()
                if word is None:
                    break
                assignment = "=" in word and re.compile(_ASSIGNMENT).match(text, at)
                if assignment and assignment.end() == self.at and text.startswith("(", self.at):
                    stage.arrays = stage.arrays or {}
                    stage.arrays[word[:-1]] = self._array()
                (stage.assignments if assignment and not words else words).append(word)
        if self.at == start:
            raise BashSyntaxError

    def _array(self) -> list[str]:
        self.at += 1
        words = []
        while self._skip_lines() != ")":
            words.append(self._required_word())
        self.at += 1
        return words

    def _compound(self, stage: Stage, keyword: str) -> None:
        match keyword:
            case "":
                if not self.arithmetic():
                    self.at += 1
                    self._block(stage)
                    self._expect(")")
            case "{":
                self._block(stage, "}")
            case "if":
                self._conditional(stage)
            case "while" | "until":
                self._block(stage, "do")
                self._block(stage, "done")
            case "for" | "select":
                self._loop(stage)
            case "case":
                self._case(stage)
            case "[[":
                self._condition()
            case "function":
                stage.name = self._required_word()
                self._skip_blanks()
                if parens := self._match(_FUNCTION_PARENS):
                    self.at = parens.end()
                self._function_body(stage)
            case _:
                raise BashSyntaxError

    def _block(self, stage: Stage, *closers: str) -> str:
        script = self.statements()
        if not script:
            raise BashSyntaxError
        stage.blocks.append(script)
        return self._expect_keyword(*closers) if closers else ""

    def _conditional(self, stage: Stage) -> None:
        closer = "elif"
        while closer == "elif":
            self._block(stage, "then")
            closer = self._block(stage, "elif", "else", "fi")
        if closer == "else":
            self._block(stage, "fi")

    def _loop(self, stage: Stage) -> None:
        self._skip_blanks()
        if not self.arithmetic():
            stage.name = self._required_word()
            self._skip_lines()
            if self._keyword() == "in":
                self.at += 2
                while self._skip_blanks() and (word := self.word()) is not None:
                    stage.words.append(word)
        if self._skip_blanks() == ";":
            self.at += 1
        self._block(stage, "done" if self._expect_keyword("do", "{") == "do" else "}")

    def _case(self, stage: Stage) -> None:
        self._required_word()
        self._expect_keyword("in")
        while self._skip_lines() and self._keyword() != "esac":
            self._stage = stage
            if self.text[self.at] == "(":
                self.at += 1
            self._required_word()
            while self._skip_blanks() == "|":
                self.at += 1
                self._required_word()
            self._expect(")")
            stage.blocks.append(self.statements())
            end = next((end for end in _CASE_ENDS if self.text.startswith(end, self.at)), "")
            if not end:
                break
            self.at += len(end)
        self._expect_keyword("esac")

    def _condition(self) -> None:
        while self._skip_lines() and self._keyword() != "]]":
            if self.word() is None:
                self.at += 1
        self._expect_keyword("]]")

    def _function_body(self, stage: Stage) -> None:
        if self._skip_lines() != "(" and not self._keyword():
            raise BashSyntaxError
        self.descend()
        stage.blocks.append([[self._command()]])
        self.depth -= 1

    def _redirection(self) -> bool:
        found = self.text[self.at] in "<>&{0123456789" and self._match(_REDIRECTION)
        if not found:
            return False
        stage, operator = self._stage, found[2] or found[3]
        self.at = found.end()
        target = self._required_word()
        if operator == "<<<":
            stage.stdin = target
        elif operator.startswith("<<"):
            is_quoted = any(mark in self.text[found.end() : self.at] for mark in "'\"\\")
            self._here_documents.append((stage, target, is_quoted, operator == "<<-"))
        elif operator not in (">&", "<&") or target.removesuffix("-").strip("0123456789"):
            stage.redirections.append((found[1] or "", operator, target))
        return True

    def _read_here_documents(self) -> None:
        for stage, delimiter, is_quoted, strips_tabs in self._here_documents:
            body = self._lines_until(delimiter, strips_tabs, joins_lines=not is_quoted)
            if not is_quoted and any(mark in body for mark in "$`\\"):
                reader = _Parser(body, self.depth)
                reader._stage = stage
                # Bash fails here only as it runs, after the substitutions so far.
                with suppress(BashSyntaxError):
                    body = joined(reader.expanded(""))
            stage.stdin = body
        self._here_documents = []

    def _lines_until(self, delimiter: str, strips_tabs: bool, *, joins_lines: bool) -> str:
        text = self.text
        lines: list[str] = []
        is_continued = False
        while self.at < len(text):
            end = text.find("\n", self.at) + 1 or len(text)
            line = text[self.at : end].lstrip("\t") if strips_tabs else text[self.at : end]
            if self._substitutions_open and line.startswith(delimiter + ")"):
                self.at = end - len(line) + len(delimiter)
                break
            self.at = end
            content = line.removesuffix("\n")
            if content == delimiter and not is_continued:
                break
            is_continued = joins_lines and (len(content) - len(content.rstrip("\\"))) % 2 == 1
            lines.append(line)
        return "".join(lines)

    def _skip_blanks(self) -> str:
        """Returns the next character, which is empty at the end."""
        char = self.text[self.at : self.at + 1]
        if char in " \t\\#" and (blanks := _BLANKS.match(self.text, self.at)):
            self.at = blanks.end()
            return self.text[self.at : self.at + 1]
        return char

    def _skip_lines(self) -> str:
        while (char := self._skip_blanks()) == "\n":
            self.at += 1
            if self._here_documents:
                self._read_here_documents()
        return char

    def _keyword(self) -> str:
        found = _BARE_WORD.match(self.text, self.at)
        return found[0] if found and found[0] in _KEYWORDS else ""

    def _match(self, pattern: str) -> re.Match[str] | None:
        """For the patterns that few scripts need, which are compiled when first used."""
        return re.compile(pattern).match(self.text, self.at)

    def _expect_keyword(self, *keywords: str) -> str:
        self._skip_lines()
        keyword = self._keyword()
        if keyword not in keywords:
            raise BashSyntaxError
        self.at += len(keyword)
        return keyword

    def _expect(self, char: str) -> None:
        if self._skip_blanks() != char:
            raise BashSyntaxError
        self.at += 1

    def _required_word(self) -> str:
        self._skip_blanks()
        word = self.word()
        if word is None:
            raise BashSyntaxError
        return word
