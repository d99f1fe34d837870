"""Reference scans, templates and the fitted model, all encrypted."""
