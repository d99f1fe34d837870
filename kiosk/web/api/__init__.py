"""JSON for other programs: a thin face over the workflows."""
