"""The one place that wires the drivers, the door and its faces together."""

import logging
import queue
import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from fastapi import APIRouter

from kiosk.daemon import control, remote
from kiosk.daemon.maintenance import Maintenance
from kiosk.daemon.notify import WATCHDOG_SECONDS, notify
from kiosk.daemon.site_link import SiteLink
from kiosk.daemon.standalone import connect
from kiosk.door.door import Door
from kiosk.door.entrance import own_folder
from kiosk.languages import languages
from kiosk.monitoring import mqtt
from kiosk.monitoring.alerts import Heartbeat, Webhook
from kiosk.monitoring.routes import monitoring_routes
from kiosk.recognition.placement import use_one_thread
from kiosk.settings.loading import load_settings
from kiosk.settings.sections import SettingsError
from kiosk.web.server.server import WebServer

TURN_SECONDS = 0.05

log = logging.getLogger(__name__)


class Daemon:
    """The door runs for the length of a `with` block. Within it, call `serve` on the main thread."""

    def __init__(self, config: Path, routers: Sequence[APIRouter] = ()) -> None:
        self._config = config
        self._routers = routers
        self._signals: queue.SimpleQueue[int] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        settings = load_settings(self._config)
        mqtt.check(settings.mqtt)
        use_one_thread()
        with ExitStack() as stack:
            stack.enter_context(control.sole_daemon(self._config))
            store = stack.enter_context(connect(settings))
            self.door = door = Door(settings, store, own_folder(self._config))
            door.monitor.warn("languages", languages.problem(settings.site))
            door.also_run(Maintenance(lambda: door.settings, store, door.monitor))
            link = SiteLink(door, self._config)
            link.claim()
            door.also_run(link)
            self.web = WebServer(door, monitoring_routes(door), *self._routers)
            self._publisher = mqtt.Publisher(door)
            # These are undone in reverse, so that the door is locked before anything slow is waited for.
            stack.callback(self._publisher.stop)
            stack.callback(self.web.stop)
            for alerts in (Webhook(door), Heartbeat(door)):  # not the door's loops, which the watchdog minds
                alerts.start()
                stack.callback(alerts.stop)
            stack.enter_context(control.serving(self._config, self._session))
            door.start()
            stack.callback(door.stop)
            self.web.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        notify("STOPPING=1")
        self._stack.close()

    def catch_signals(self) -> None:
        """From now on a signal only leaves word for `serve`, so that nothing is cut off half done."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda caught, _: self._signals.put(caught))

    def serve(self) -> None:
        """Until SIGTERM or SIGINT. SIGHUP reloads the config file."""
        self.catch_signals()
        ready, feed_at = False, 0.0
        while True:
            with suppress(queue.Empty):
                if self._signals.get(timeout=TURN_SECONDS) != signal.SIGHUP:
                    return
                self._reload()
            self._publisher.follow()
            self.door.monitor.warn("web", " ".join(self.web.problems) or None)
            if not ready and (ready := not self.door.health().starting):
                log.info("Ready.")
                notify("READY=1")
            if ready and time.monotonic() >= feed_at:
                feed_at = time.monotonic() + WATCHDOG_SECONDS
                self._feed_watchdog()

    def _feed_watchdog(self) -> None:
        stalled, faults = self.door.stalled(), self.door.health().faults
        self.door.monitor.warn("watchdog", f"Stuck: {', '.join(stalled)}. Restart." if stalled else None)
        if not stalled:
            status = f"Out of service: {', '.join(faults)}" if faults else "In service"
            notify(f"WATCHDOG=1\nSTATUS={status}")

    def _reload(self) -> None:
        self.door.monitor.warn("config", None)
        try:
            settings = load_settings(self._config)
            mqtt.check(settings.mqtt)
            self.door.reload(settings)
        except SettingsError as error:
            self.door.monitor.warn("config", f"Not reloaded; the last good settings stay. {error}")
        else:
            self.web.reload()
            self.door.monitor.warn("languages", languages.problem(settings.site))

    def _session(self) -> remote.ControlSession:
        return remote.ControlSession(self.door, lambda: self.web.address)
