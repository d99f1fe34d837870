"""How the door is: what keeps it from working, and what staff should know."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from enrollment.log.catalogue import Kind, Reason
from kiosk.door.events import Event

log = logging.getLogger(__name__)


class Part(StrEnum):
    SCANNER = auto()
    RELAY = auto()
    STORE = auto()  # reading it
    LOG = auto()  # writing to it
    NAME = auto()  # another kiosk has it


@dataclass(frozen=True)
class Health:
    faults: Mapping[Part, str] = field(default_factory=dict)  # each with its cause
    warnings: Mapping[str, str] = field(default_factory=dict)  # by topic; the door still works
    scanner: str = ""  # its name
    starting: bool = False
    lockdown: bool = False
    offline: bool = False  # it decides from its own copy
    has_copy: bool = False  # so it could
    unlocked: bool = False
    unlocked_until: datetime | None = None  # if on purpose
    door_open: bool | None = None  # known only with a door contact

    @property
    def ok(self) -> bool:
        return not self.faults and not self.starting


class HealthMonitor:
    """The latest `Health`, to which every thread reports. A fault is told once, and so is its end."""

    def __init__(self, tell: Callable[[Event], None]) -> None:
        self.health = Health()
        self._tell = tell
        self._causes: dict[Part, dict[str, str | None]] = {part: {} for part in Part}
        self._lock = threading.RLock()

    def update(self, **facts: Any) -> None:
        with self._lock:
            self.health = replace(self.health, **facts)

    def report(self, part: Part, fault: str | None, by: str = "") -> None:
        """Where several watch one part, each gives a name, and the fault lasts until all are content."""
        with self._lock:
            self._causes[part][by] = fault
            fault = next(filter(None, self._causes[part].values()), None)
            before = self.health.faults.get(part)
            if fault == before:
                return
            faults = {**self.health.faults, part: fault}
            self.update(faults={name: cause for name, cause in faults.items() if cause})
            if not before:
                self._tell(Event(Kind.FAULT, Reason[part.name], fault or ""))
            elif not fault:
                self._tell(Event(Kind.RECOVERED, Reason[part.name]))

    def warn(self, topic: str, warning: str | None) -> None:
        with self._lock:
            if warning and topic not in self.health.warnings:
                log.warning("%s", warning)
            warnings = {**self.health.warnings, topic: warning}
            self.update(warnings={name: text for name, text in warnings.items() if text})
