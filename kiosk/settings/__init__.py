"""The config file, checked."""
