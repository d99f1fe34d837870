"""A SANE scanner, run in a child process with a deadline."""
