"""The thread that owns the relay, and the relay's inputs."""
