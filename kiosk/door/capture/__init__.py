"""The thread that owns the scanner, and the scanner's lease."""
