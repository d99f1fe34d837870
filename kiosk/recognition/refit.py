"""Fitting the model again after hands came or went. A daemon runs this module as a child process."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from enrollment.biometrics import hands, model
from enrollment.db.store import Store, open_store
from enrollment.errors import Conflict, StoreError
from enrollment.people import people
from kiosk.matching.model import choose_people, fit_model
from kiosk.recognition.placement import use_one_thread
from kiosk.recognition.recognizer import Recognizer, read_model
from kiosk.recognition.templates import read_entries, rebuild_outdated
from kiosk.settings.sections import Settings

LEASE_SECONDS = 600.0  # far longer than a fit on a small, busy computer; one that takes longer is killed
QUIET_SECONDS = 5.0  # without a change, so that a run of enrolments is fitted once
AGAIN_SECONDS = 30.0  # after a fit that failed, or that another door had in hand
NICENESS = 10  # the lowest priority could starve the child while it holds the database's write lock


def refit(store: Store) -> None:
    """Fit and store a model, unless the stored one is up to date or another door is seeing to it."""
    if not model.take_lease(store, store.door, LEASE_SECONDS):
        return
    try:
        rebuild_outdated(store)
        while (changes := hands.changes(store, read_model(store)[1])).people:
            enrolled = [person.key for person in people.search(store, limit=None) if person.hands]
            entries, _ = read_entries(store, choose_people(enrolled))
            fitted = fit_model(entries)
            with suppress(Conflict):  # someone was erased meanwhile, and must not live on in the model
                model.save(store, fitted.to_bytes(), fitted.fitted_on, changes.revision)
                return
    finally:
        model.release_lease(store, store.door)


class Refitter:
    """Starts a child process to refit, once the gallery has been quiet for a while."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._site = [settings.store.url, str(settings.store.key_file), settings.door.name]
        self._child: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._revision = -1
        self._look_at = 0.0

    def tend(self, recognizer: Recognizer) -> None:
        now = time.monotonic()
        if self._child and self._child.poll() is None:
            if now - self._started > LEASE_SECONDS:
                self.stop()
        elif recognizer.revision != self._revision:
            self._revision, self._look_at = recognizer.revision, now + QUIET_SECONDS
        elif now >= self._look_at:
            self._look_at = now + AGAIN_SECONDS
            if hands.changes(self._store, recognizer.fitted_at).people:
                self._start()

    def stop(self) -> None:
        if self._child and self._child.poll() is None:
            self._child.kill()  # it writes only in transactions
            self._child.wait()
            with suppress(StoreError):
                model.release_lease(self._store, self._store.door)

    def _start(self) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._started = time.monotonic()
        self._child = child = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
        os.setpriority(os.PRIO_PROCESS, child.pid, max(NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))
        assert child.stdin
        with child.stdin as pipe:  # the URL may hold a password, which arguments would show to every user
            pipe.write(json.dumps(self._site).encode())


def _main() -> None:
    url, key_file, door = json.load(sys.stdin)
    use_one_thread()
    try:
        with open_store(url, Path(key_file), door) as store:
            refit(store)
    except StoreError as error:
        sys.exit(f"Refitting must wait. {error}")


if __name__ == "__main__":
    _main()
