"""From a library to the next generation of its bundle: sign, revoke, verify and inspect."""
