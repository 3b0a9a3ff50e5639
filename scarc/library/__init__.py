"""What spans several stages, over a folder of rules."""
