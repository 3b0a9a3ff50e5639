"""What one load of a library leaves for the next, which then works on what has changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scarc.checker.catalog import Catalog
from scarc.checker.declarations import CheckedLet, CheckedRule, check_let, check_rule
from scarc.checker.lowering import Binding, binding_of
from scarc.syntax import tree
from scarc.syntax.parser import Document


@dataclass
class CheckCache:
    """Results are kept by node, and the parser reuses the nodes of unchanged declarations."""

    documents: dict[Path | None, Document] = field(default_factory=dict, repr=False)
    lets: dict[tree.Let, CheckedLet] = field(default_factory=dict, repr=False)
    rules: dict[tree.Constraint, CheckedRule] = field(default_factory=dict, repr=False)
    catalog: Catalog = field(default_factory=Catalog, repr=False)
    run_examples: bool = True
    outdated: set[tree.Constraint] = field(default_factory=set, repr=False)  # left by `most_again`


class Recheck:
    """Checks a declaration again only if it, a let that it uses, or its tools have changed."""

    def __init__(
        self, cache: CheckCache, catalog: Catalog, run_examples: bool, most_again: int
    ) -> None:
        self._cache = cache
        self._left = most_again
        self._outdated, cache.outdated = cache.outdated, set()
        self._lets = cache.lets
        self._rules = cache.rules if cache.run_examples == run_examples else {}
        self._are_tools_same = catalog.says_the_same_as(cache.catalog)
        # The standard rules fit many hosts' tools, whatever this library declares.
        self._for_standard = Catalog(aliases=catalog.aliases, has_types=False)
        cache.lets, cache.rules = {}, {}
        cache.catalog, cache.run_examples = catalog, run_examples

    def let(self, node: tree.Let, lets: Mapping[str, Binding], is_standard: bool) -> CheckedLet:
        catalog = self._for_standard if is_standard else self._cache.catalog
        checked = self._lets.get(node)
        if checked is None or not self._still_holds(checked, lets, catalog):
            checked = check_let(node, lets, catalog)
        self._cache.lets[node] = checked
        return checked

    def rule(
        self, node: tree.Constraint, lets: Mapping[str, Binding], is_standard: bool
    ) -> CheckedRule:
        cache, checked = self._cache, self._rules.get(node)
        if checked and self._are_tools_same and not checked.used and node not in self._outdated:
            cache.rules[node] = checked  # as for most rules at each keystroke
            return checked
        catalog = self._for_standard if is_standard else cache.catalog
        is_outdated = checked is not None and (
            node in self._outdated or not self._still_holds(checked, lets, catalog)
        )
        if is_outdated and self._left:
            self._left -= 1
            checked = None
        elif is_outdated:
            cache.outdated.add(node)
        if checked is None:
            run_examples = cache.run_examples and not is_standard
            checked = check_rule(node, lets, catalog, run_examples=run_examples)
        cache.rules[node] = checked
        return checked

    def _still_holds(
        self, checked: CheckedLet | CheckedRule, lets: Mapping[str, Binding], catalog: Catalog
    ) -> bool:
        for name, binding in checked.used.items():
            if binding_of(name, lets) != binding:
                return False
        return self._are_tools_same or all(
            catalog.facts(ref) == facts for ref, facts in checked.consulted.items()
        )
