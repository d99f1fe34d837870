"""An access panel for tests: libosdp's own control panel, at the far end of a pseudo-terminal."""

import os
import time
import tty
from contextlib import suppress

import osdp

from tests.support.waiting import eventually

GIVES_UP_SECONDS = 10  # after which libosdp's panel shuns a silent reader for five minutes
KEY = bytes.fromhex("00112233445566778899aabbccddeeff")


class Panel(osdp.Channel):
    def __init__(self, port, key=KEY, address=1, gives_key=False):
        self.port = port
        self.cards = []  # (bits, the bits as one number, parity included)
        self.mute = False  # its commands are lost
        self.lost_commands = 0
        self.deaf = False  # the reader's replies are lost
        self.deaf_to_cards = False  # it goes deaf just as a card comes
        self._line, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        os.set_blocking(self._line, False)
        port.symlink_to(os.ttyname(self._far_end))
        flag = osdp.LibFlag.InstallMode if gives_key else osdp.LibFlag.EnforceSecure
        self._info = osdp.PDInfo(address, self, key, flags=[flag])

    def __enter__(self):
        self.control = osdp.ControlPanel([self._info], osdp.LogLevel.Emergency, event_handler=self._note)
        self.control.start()
        self._started = time.monotonic()
        return self

    def __exit__(self, *_):
        self.control.teardown()
        self.port.unlink()
        os.close(self._line)
        os.close(self._far_end)

    def restart(self):
        """Mend the line. Without a restart, libosdp would shun a lost reader for minutes."""
        self.control.teardown()
        self.mute = self.deaf = self.deaf_to_cards = False
        self.__enter__()

    def call_until(self, condition):
        """Keep calling, as an installer would: on a busy machine the reader may be slow to start."""

        def answered():
            if not self.control.get_num_online() and time.monotonic() > self._started + GIVES_UP_SECONDS:
                self.restart()
            return condition()

        eventually(answered, 90)

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            data = os.read(self._line, max_bytes)
            self.deaf |= self.deaf_to_cards and len(data) > 24  # longer than any acknowledgement
            return b"" if self.deaf else data
        return b""

    def write(self, frame):
        self.lost_commands += self.mute
        if not self.mute:
            with suppress(BlockingIOError):
                os.write(self._line, frame)
        return len(frame)

    def flush(self):
        pass

    def _note(self, _address, event):
        if isinstance(event, osdp.events.CardRead):
            self.cards.append((event.bits, int.from_bytes(event.data) >> -event.bits % 8))
        return 0
