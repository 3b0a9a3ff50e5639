"""Short ways to write traces, and a `learn` that holds every result to the learner's promises."""

from scarc import Call, Gate, learn
from scarc.checker.library import library_from_text
from scarc.library.check import all_diagnostics
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.rules.notation import predicate_text

EVERYDAY = [
    "ls -la", "git status", "git diff HEAD", "git push origin dev", "cat README.md", "grep -rn TODO src",
    "find . -name '*.py'", "npm run dev", "python app.py", "echo done > out.txt", "mkdir -p build",
]  # fmt: skip


def _args(args):
    return {"command": args} if isinstance(args, str) else args


def worked(args, tool="t", run="", context=None):
    return Call(tool, _args(args), "ok", "", run, context)


def failed(args, error, tool="t", run="", status="failure", context=None):
    return Call(tool, _args(args), status, error, run, context)


def everyday(count=120, tool="t"):
    return [worked(f"cd part{n} && {EVERYDAY[n % len(EVERYDAY)]}", tool) for n in range(count)]


class Result:
    def __init__(self, calls, **options):
        self.learned = learn(calls, **options)
        self.rules = self.learned.rules
        self.conditions = [predicate_text(rule.condition) for rule in self.rules if rule.enforced]
        self._gate = Gate.from_source(self.learned.text)
        library = library_from_text(self.learned.text)
        found = all_diagnostics(library)
        assert not found, found[0].render()
        assert library.rules == self.rules
        if "bad" not in options:
            ok = [call for call in calls if call.status == "ok"]
            assert [c for c in ok if self.blocks(c.args, c.tool, c.context)] == []
        if "known" not in options:
            assert learn(calls, known=self.rules, **options).rules == []

    def blocks(self, args, tool="t", context=None):
        return self._gate.check(tool, _args(args), {**EXAMPLE_CONTEXT, **(context or {})}).blocked
