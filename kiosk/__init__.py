"""Door access by hand recognition on a flatbed scanner."""
