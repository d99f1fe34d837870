"""The backup file, and restoring it."""
