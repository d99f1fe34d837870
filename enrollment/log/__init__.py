"""The event log: its catalogue, hash chains, queries and verification."""
