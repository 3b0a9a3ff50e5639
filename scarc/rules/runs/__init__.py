"""The past of a run, as rules read it.

`plans` says what a table must hold for one use of a list, `keeper` turns calls into the rows of
such tables, `run` and `table` hold them, and `queries` answers from them.
"""
