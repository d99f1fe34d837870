"""People, their consent, staff accounts and throttles."""
