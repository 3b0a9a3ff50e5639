"""Where a bundle that was just signed is not the whole story for this project's hooks."""

import os
from collections.abc import Iterator
from contextlib import suppress

from scarc.errors import TrustError
from scarc.integrations.hooks.state import ProjectState, has_bundle, personal_bundle
from scarc.trust.bundle import Bundle
from scarc.trust.fallback import bundle_in_force
from scarc.trust.locations import DEFAULT_BUNDLE


def caveats(path: str, bundle: Bundle) -> Iterator[str]:
    """Why a rule that it adds does not block yet, or one that it revokes still does."""
    folder, name = os.path.split(os.path.abspath(path))
    personal = personal_bundle()
    if name != DEFAULT_BUNDLE or os.path.abspath(path) == personal:
        return
    state = ProjectState(folder)
    if state.main_root != state.root and has_bundle(state.main_root):
        yield (
            f"hooks enforce the bundle of the main checkout, {state.main_root}, "
            "so this one takes effect once it is merged there"
        )
    latest = (one.statement for one in bundle.revocations)
    revoked = {r.id for one in latest if one.generation == bundle.generation for r in one.rules}
    if revoked and os.path.lexists(personal):
        with suppress(TrustError):  # `scarc doctor` reports a bundle's faults
            entries = bundle_in_force(personal).bundle.entries
            for rule in sorted(entries[one].rule.name for one in revoked & entries.keys()):
                yield (
                    f"your personal rules still have {rule}; "
                    f"to revoke it there too, run this in {os.path.dirname(personal)}"
                )
