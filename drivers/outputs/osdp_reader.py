"""The kiosk as a card reader on an access panel's OSDP line. It presents a card; the panel decides."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from drivers.errors import DeviceError, NoPanel
from drivers.outputs.output import Answer, Delivery
from drivers.outputs.serial_port import open_port, port_errors
from drivers.outputs.settings import Abilities, SerialSettings

DELIVERY_SECONDS = 2.0  # panels poll several times a second; a card any later would open an empty doorway
KEY_BYTES = 16
PUBLIC_KEY = bytes(range(0x30, 0x40))  # the standard's installation key, which everyone knows
SECURE_REPLY_TYPES = (0x16, 0x18)  # sent only in answer to a command that was signed with the session's key


def wiegand(card: int, bits: int) -> bytes:
    """The number between an even and an odd parity bit, each over its half, padded to whole bytes."""
    size = bits - 2
    half = (size + 1) // 2  # with 37 bits, the halves share the middle bit
    even = (card >> size - half).bit_count() % 2
    odd = 1 - (card % (1 << half)).bit_count() % 2
    return ((even << bits - 1 | card << 1 | odd) << -bits % 8).to_bytes((bits + 7) // 8)


def is_secure_reply(frame: bytes) -> bool:
    match list(frame.lstrip(b"\xff")):
        case [0x53, _, _, _, control, _, security_type, *_] if control & 0x08:
            return security_type in SECURE_REPLY_TYPES
    return False


def read_key(file: Path) -> bytes:
    advice = f"It should hold the panel's key for this reader: {2 * KEY_BYTES} hexadecimal digits."
    try:
        key = bytes.fromhex(file.read_text("utf-8-sig"))
    except OSError as error:
        raise DeviceError(f"Cannot read {file}: {error.strerror}. {advice}") from None
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES or key == PUBLIC_KEY:
        raise DeviceError(f"{file} holds no secret OSDP key. {advice}")
    return key


class _Session:
    """One life of libosdp's reader on an open port. It is libosdp's channel, and so sees every reply."""

    def __init__(self, path: Path, baud: int, address: int, key: bytes) -> None:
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
        self._reader = osdp.PeripheralDevice(
            osdp.PDInfo(address, channel, key, flags=[osdp.LibFlag.EnforceSecure], baud_rate=baud),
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


class OsdpReader:
    """An `Output`. The panel owns the lock and its timing."""

    def __init__(self, path: Path, baud: int, address: int, key_file: Path, card_bits: int = 26) -> None:
        self._path = path
        self._baud = baud
        self._address = address
        self._key_file = key_file
        self._card_bits = card_bits
        self._session: _Session | None = None

    def grant(self, seconds: float, card: int | None = None) -> Answer:
        if card is None:
            return Answer(Delivery.FAILED, "The panel opens only for a person who has a card number.")
        if not 0 <= card < 2 ** (self._card_bits - 2):
            return Answer(Delivery.FAILED, f"The card number does not fit {self._card_bits} bits.")
        try:
            session = self._secure_session()
        except DeviceError as error:
            return Answer(Delivery.FAILED, str(error))
        delivery = session.present(wiegand(card, self._card_bits), self._card_bits)
        if delivery is Delivery.CONFIRMED:
            return Answer(delivery)
        self.close()
        return Answer(delivery, "The panel stopped answering. Check the panel and its line.")

    def lock(self) -> Answer:
        return Answer(Delivery.UNCONFIRMED, "The access panel locks the door by itself.")

    def poll(self) -> frozenset[int]:
        self._secure_session()
        return frozenset()

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _secure_session(self) -> _Session:
        if self._session and (fault := self._session.fault):
            self.close()
            raise fault
        if not self._session:
            self._session = _Session(self._path, self._baud, self._address, read_key(self._key_file))
        if not self._session.is_secure():
            raise NoPanel(
                f"The panel has no secure channel to the kiosk. Check that it polls address {self._address} "
                f"at {self._baud} baud, with the key in {self._key_file}."
            )
        return self._session


class OsdpSettings(SerialSettings):
    label = "Access panel"
    can = Abilities(open_without_card=False, time_pulse=True)

    address: int = Field(default=1, ge=0, le=126)
    osdp_key_file: Path = Path("osdp.key")
    card_bits: Literal[26, 34, 37] = 26

    def make(self) -> OsdpReader:
        return OsdpReader(self.port, self.baud, self.address, self.osdp_key_file, self.card_bits)

    @property
    def when_well(self) -> str:
        return f"the panel on {self.port} holds a secure channel"
