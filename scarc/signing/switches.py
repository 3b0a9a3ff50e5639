"""Switches rules off and on in a bundle's source, to match a revocation or a rollback."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from scarc.checker.diagnostic import Source
from scarc.checker.library import DeclaredRule, load_library, rule_files
from scarc.files import as_saved, read_text
from scarc.library.edits import Edit, edited, mode_change
from scarc.rules.codec import rule_id
from scarc.rules.model import Mode, is_as_strong
from scarc.syntax import tree
from scarc.syntax.printer import print_rule
from scarc.trust.entry import Entry
from scarc.trust.standing import is_protected

_TOMBSTONES = "revoked.scar"


class Switches:
    """Gathers edits, and writes nothing. Make it under a lock on the source's files."""

    def __init__(self, source: Sequence[Path]) -> None:
        self.notes: list[str] = []
        self._source = source
        self._own = {file.resolve() for file in rule_files(source)}
        self._library = load_library(source, run_examples=False)
        self._edits: dict[Source, list[Edit]] = defaultdict(list)
        self._excepted: dict[tuple[Source, int, tree.Import], list[str]] = defaultdict(list)
        self._tombstones: list[str] = []
        self._names = {rule.name for rule in self._library.rules if rule.mode != "off"}
        self._by_id: dict[str, list[DeclaredRule]] = defaultdict(list)
        for declared in self._library.declared:
            self._by_id[rule_id(declared.rule)].append(declared)

    def switch_off(self, entry: Entry) -> None:
        rule, found = entry.rule, self._declared(entry)
        if any(is_as_strong(declared.rule.mode, rule.mode) for declared in found):
            for declared in found:
                self._set(declared, "off")
            if not any(one.source.path in self._own or one.source.is_standard for one in found):
                self._note_revoked(entry)
        elif any(one.rule.mode != "off" for one in found) or (
            not found and rule.name in self._names
        ):
            self.notes.append(f"The source has an edited {rule.name}, which `scarc sign` will add.")
        elif not found and rule.enforced:
            self._note_revoked(entry)

    def _note_revoked(self, entry: Entry) -> None:
        """With nothing in the source to say so, `compile` would learn the rule again."""
        name = f"{entry.rule.name}_revoked_{entry.id[:8]}"
        self._tombstones.append(print_rule(entry.rule._replace(name=name, mode="off")))

    def restore(self, entry: Entry) -> bool:
        """Gives the source's rule this one's mode, and tells whether it then stands for it."""
        rule, risks = entry.rule, []
        for declared in self._declared(entry):
            written = declared.rule
            if written.name == rule.name and declared.source.path in self._own:
                self._set(declared, rule.mode)
            elif written.mode != rule.mode:
                if not is_as_strong(rule.mode, written.mode):
                    self._set(declared, "off")
                continue
            risks.append(written.risk)
        return any(not is_protected(rule) or risk >= rule.risk for risk in risks)

    def _declared(self, entry: Entry) -> list[DeclaredRule]:
        if entry.id not in self._by_id:
            self._library.sound()  # the rule may be in the very declaration that has an error
        return self._by_id.get(entry.id, [])

    def _set(self, declared: DeclaredRule, mode: Mode) -> None:
        name, source = declared.rule.name, declared.source
        if declared.rule.mode == mode:
            return
        if source.path in self._own:
            self._edits[source].append(mode_change(declared, mode))
            self.notes.append(f"Set {name} to `{mode}` in {source.name}.")
            return
        # The standard library, or a file that other projects may import too, is left as it is.
        for module in self._library.modules:
            for offset, chunk in module.source.document.placed() if module.imports else ():
                for node in chunk.declarations:
                    if not isinstance(node, tree.Import) or node not in module.imports:
                        continue
                    inner = module.imports[node]
                    crosses = module.source.path in self._own and inner.source.path not in self._own
                    excepted = any(word.text == name for word in node.excepted)
                    if crosses and not excepted and declared in inner.rules:
                        self._excepted[module.source, offset, node].append(name)
                        self.notes.append(f"Left {name} out of its import in {module.source.name}.")

    def texts(self) -> dict[Path, str]:
        """The new text of each file that changes."""
        edits = defaultdict(list, {source: [*found] for source, found in self._edits.items()})
        for (source, offset, node), names in self._excepted.items():
            end = offset + (node.excepted[-1] if node.excepted else node.path).end
            lead = ", " if node.excepted else " except "
            edits[source].append(Edit(end, end, lead + ", ".join(names)))
        texts = {one.path: edited(one.text, found) for one, found in edits.items() if one.path}
        return {file: as_saved(file, text) for file, text in self._with_tombstones(texts).items()}

    def _with_tombstones(self, texts: dict[Path, str]) -> dict[Path, str]:
        folder = next((path for path in self._source if path.is_dir()), None)
        if folder is None or not self._tombstones:
            return texts
        file = (folder / _TOMBSTONES).resolve()
        heading = "// Revoked rules. `mode off` keeps `scarc compile` from learning them again.\n"
        before = texts.get(file) or (read_text(file) if file.exists() else heading)
        marked = texts | {file: "\n".join([before, *self._tombstones])}
        # Another library's rule may not fit the `Tool` declarations of this one.
        if load_library([*self._source, file], texts=marked, run_examples=False).errors:
            return texts
        self.notes.append(f"Noted what was revoked in {folder / _TOMBSTONES}.")
        return marked
