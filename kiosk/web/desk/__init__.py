"""The desk, where staff run the site. One module for each group of pages."""
