"""Erasure, retention, holds and a person's export."""
