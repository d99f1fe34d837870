"""Where scans come from: what a scanner can do, image files, a folder, and SANE."""
