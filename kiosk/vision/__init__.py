"""Pixels to a normalized hand, or a reason to retry. Pure: no I/O, clock or settings."""
