"""The running service: wiring, the control socket and the watchdog."""
