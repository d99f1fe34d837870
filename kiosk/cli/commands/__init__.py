"""One module for each group of commands. `main.py` imports the one that is run."""
