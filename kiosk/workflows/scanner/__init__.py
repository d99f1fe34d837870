"""Help for whoever fits a scanner: a guided test of it, and a guide for where hands should lie."""
