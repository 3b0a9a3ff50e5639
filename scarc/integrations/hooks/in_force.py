"""The rules that a hook enforces: the project's and the user's personal ones, as last accepted."""

from typing import NamedTuple

from scarc.errors import TrustError
from scarc.integrations.hooks.options import Options
from scarc.rules.model import Rule
from scarc.trust.bundle import Bundle
from scarc.trust.fallback import bundle_in_force


class RulesInForce(NamedTuple):
    first: Bundle  # the project's, if it has one
    rules: list[Rule]
    personal: list[str]  # the names of the rules that no project's bundle supplies
    digests: list[str | None]  # for each of the options' bundles
    notices: list[str]


def rules_in_force(options: Options) -> RulesInForce:
    """Raises TrustError for a bundle that the hook was installed for, and has never accepted."""
    bundles: dict[str, Bundle] = {}
    notices = []
    for path in options.bundles:
        try:
            bundles[path], notice = bundle_in_force(path, options.trust)
        except TrustError as fault:
            if path != options.found_bundle:
                raise
            notice = " ".join(f"scarc enforces only your personal rules here: {fault}".split())
        notices += [notice] if notice else []
    first, *others = bundles.values()
    known = {rule.name: rule for rule in first.rules} if others else {}
    added = [rule for other in others for rule in other.rules if known.get(rule.name) != rule]
    personal = [rule.name for rule in added if rule.name not in known]
    digests = [bundles[path].digest if path in bundles else None for path in options.bundles]
    return RulesInForce(first, [*first.rules, *added], personal, digests, notices)
