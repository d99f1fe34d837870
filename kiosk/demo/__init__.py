"""Generated hands, for the demo, the tests and the benchmark."""
