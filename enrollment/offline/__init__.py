"""What a door keeps on its own disk, for when the database is out of reach."""
