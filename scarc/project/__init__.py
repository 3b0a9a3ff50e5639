"""The commands that add to a project: starter rules, learned rules and tool declarations."""
