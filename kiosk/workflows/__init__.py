"""What staff do in several steps, written once for every face."""
