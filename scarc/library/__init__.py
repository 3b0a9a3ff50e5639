"""Work on a folder of rules as a whole: read, check, compare, format and edit it."""
