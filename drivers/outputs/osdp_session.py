"""libosdp's reader on a serial port."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from drivers.errors import DeviceError
from drivers.outputs.output import Delivery
from drivers.outputs.serial_port import open_port, port_errors

DELIVERY_SECONDS = 2.0  # panels poll several times a second; a card any later would open an empty doorway
SECURE_REPLY_TYPES = (0x16, 0x18)  # sent only in answer to a command that was signed with the session's key


def is_secure_reply(frame: bytes) -> bool:
    match list(frame.lstrip(b"\xff")):
        case [0x53, _, _, _, control, _, security_type, *_] if control & 0x08:
            return security_type in SECURE_REPLY_TYPES
    return False


class Session:
    """One life of libosdp's reader on an open port. It is libosdp's channel, and so sees every reply."""

    def __init__(self, path: Path, baud: int, address: int, key: bytes | None) -> None:
        try:
            import osdp
        except ImportError as error:
            raise DeviceError(
                "libosdp is not installed. Install hand-kiosk with its extra `osdp`."
            ) from error
        self._osdp = osdp
        self._path = path
        self._port = open_port(path, baud, timeout=0)
        self.fault: DeviceError | None = None
        self._last_reply = b""
        self._card_reply: bytes | None = None
        self._verdicts: queue.SimpleQueue[bool] = queue.SimpleQueue()
        features = (
            osdp.Capability.CardDataFormat,
            osdp.Capability.LEDControl,
            osdp.Capability.AudibleControl,
        )
        channel: Any = self
        flag = osdp.LibFlag
        flags = [flag.EnforceSecure] if key else [flag.InstallMode, flag.EnableNotification]
        self._reader = osdp.PeripheralDevice(
            osdp.PDInfo(address, channel, key, flags=flags, baud_rate=baud),
            osdp.PDCapabilities([(feature, 1, 1) for feature in features]),
            log_level=osdp.LogLevel.Emergency,
            command_handler=self._answer_panel,
            event_completion_handler=self._card_left_queue,
        )
        # A thread inherits its maker's daemon flag, and libosdp's own must not keep a dying process alive.
        starter = threading.Thread(target=self._reader.start, daemon=True)
        starter.start()
        starter.join()

    def is_secure(self) -> bool:
        while self._reader.get_command(timeout=-1):  # libosdp keeps every command until it is fetched
            pass
        return self._reader.is_online() and self._reader.is_sc_active()

    def present(self, data: bytes, bits: int) -> Delivery:
        """Unless the answer is CONFIRMED, the session is over: libosdp might send the card later."""
        self._card_reply = None
        self._reader.submit_event(self._osdp.events.CardRead(data=data, bits=bits))
        with suppress(queue.Empty):
            if self._verdicts.get(timeout=DELIVERY_SECONDS):
                return Delivery.CONFIRMED
        self.close()
        return Delivery.FAILED if self._card_reply is None else Delivery.UNCONFIRMED

    def close(self) -> None:
        if self._reader.thread:
            self._reader.teardown()
        with suppress(OSError):
            self._port.close()

    def read(self, max_bytes: int) -> bytes:
        with self._noting_faults():
            return self._port.read(max_bytes)
        return b""

    def write(self, frame: bytes) -> int:
        with self._noting_faults():
            self._port.write(frame)
        # OSDP has no receipt for a card. But each signature chains on the one before, so a new secure reply
        # straight after the card's proves that the panel received it.
        if self._card_reply == self._last_reply != frame:
            self._verdicts.put(is_secure_reply(frame))
        self._last_reply = bytes(frame)
        return len(frame)

    def flush(self) -> None:
        """libosdp skips stray bytes by itself."""

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """libosdp's thread has nobody to raise to."""
        try:
            with port_errors(self._path):
                yield
        except DeviceError as error:
            self.fault = error
            self._verdicts.put(False)

    def _card_left_queue(self, _event: object, status: object) -> None:
        if status == self._osdp.CompletionStatus.Ok:
            self._card_reply = self._last_reply

    def _answer_panel(self, command: Any) -> Any:
        commands = self._osdp.commands
        if isinstance(command, commands.Keyset | commands.Comset):  # would be forgotten at the next start
            raise self._osdp.NakError(self._osdp.NakCode.Record)
        if isinstance(command, commands.Status) and command.type == self._osdp.StatusReportType.Local:
            return commands.Status(type=command.type, report=bytes(2))  # no tampering, no power failure
        return None


class PairingSession(Session):
    """A reader without a key, which takes one from the panel over a channel that anyone could open."""

    def __init__(self, path: Path, baud: int, address: int, keep: Callable[[bytes], None]) -> None:
        self.has_key = False
        self.proved = False  # the panel has opened a channel with its new key
        self._keep = keep
        super().__init__(path, baud, address, key=None)

    def _answer_panel(self, command: Any) -> Any:
        osdp = self._osdp
        if isinstance(command, osdp.commands.Keyset):
            try:
                self._keep(command.data)  # before the panel is told yes, and forgets how else to reach us
            except DeviceError as error:
                self.fault = error
                raise osdp.NakError(osdp.NakCode.Record) from error
            self.has_key = True
            return None
        if isinstance(command, osdp.commands.Notification):
            self.proved |= self.has_key and command.active and not command.scbk_d
        return super()._answer_panel(command)
