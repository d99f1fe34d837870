"""The store: people, hands, schedules, the event log, roster files and backups."""
