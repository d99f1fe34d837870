"""Telling systemd how the service is."""

import os
import socket
from contextlib import suppress

WATCHDOG_SECONDS = 1.0  # well within any sensible WatchdogSec=


def notify(message: str) -> None:
    """Does nothing without systemd, and never waits."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.setblocking(False)
            manager.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
