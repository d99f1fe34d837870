"""The pages for running a site's doors."""
