"""The commands for running a site's doors."""
