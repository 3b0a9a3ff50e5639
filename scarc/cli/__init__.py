"""Arguments and display. Each module is one command, imported only when it is run."""
