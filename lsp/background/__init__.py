"""Work that may be slow, done in other processes so that it never holds up an edit."""
