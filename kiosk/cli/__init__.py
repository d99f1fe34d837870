"""The command line: a thin face over the door and the store."""
