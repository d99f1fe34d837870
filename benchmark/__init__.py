"""Speed and memory, as ratios within one run. Run `python -m benchmark` in a checkout; see docs/speed.md."""
