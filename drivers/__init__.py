"""Hardware only: scanners, image files, relays and their twins."""
