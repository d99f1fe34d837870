"""The door screen."""
