"""The store, its tables and migrations, on SQLite and PostgreSQL."""
