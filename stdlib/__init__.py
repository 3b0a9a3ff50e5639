"""The standard library of rules. This file lets the `.scar` files ship inside the wheel."""
