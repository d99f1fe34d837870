"""Putting a site into service, and checking it."""
