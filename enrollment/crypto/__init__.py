"""Keys, password hashes and private files."""
