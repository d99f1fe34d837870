"""From a scan to a sample, the live gallery, and refitting."""
