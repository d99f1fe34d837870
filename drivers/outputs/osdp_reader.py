"""The kiosk as a card reader on an access panel's OSDP line. It presents a card; the panel decides."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal

from pydantic import Field

from drivers.errors import DeviceError, NoPanel
from drivers.outputs.osdp_session import PairingSession, Session
from drivers.outputs.output import Answer, Delivery
from drivers.outputs.settings import Abilities, Pairing, SerialSettings

PROOF_SECONDS = 15.0  # for a panel to come back with the key that it has just sent
KEY_BYTES = 16  # OSDP's secure channel is AES-128
PAIR = "If the panel makes the key itself, run `hand-kiosk pair`."
PUBLIC_KEY = bytes(range(0x30, 0x40))  # the standard's installation key, which everyone knows


def wiegand(card: int, bits: int) -> bytes:
    """The number between an even and an odd parity bit, each over its half, padded to whole bytes."""
    size = bits - 2
    half = (size + 1) // 2  # with 37 bits, the halves share the middle bit
    even = (card >> size - half).bit_count() % 2
    odd = 1 - (card % (1 << half)).bit_count() % 2
    return ((even << bits - 1 | card << 1 | odd) << -bits % 8).to_bytes((bits + 7) // 8)


def is_secret(key: bytes) -> bool:
    return len(key) == KEY_BYTES and key != PUBLIC_KEY


def read_key(file: Path) -> bytes:
    advice = f"It should hold the panel's key for this reader: {2 * KEY_BYTES} hexadecimal digits."
    try:
        key = bytes.fromhex(file.read_text("utf-8-sig"))
    except OSError as error:
        raise DeviceError(f"Cannot read {file}: {error.strerror}. {advice} {PAIR}") from None
    except ValueError:
        key = b""
    if not is_secret(key):
        raise DeviceError(f"{file} holds no secret OSDP key. {advice}")
    return key


class OsdpReader:
    """An `Output`. The panel owns the lock and its timing."""

    def __init__(self, path: Path, baud: int, address: int, key_file: Path, card_bits: int = 26) -> None:
        self._path = path
        self._baud = baud
        self._address = address
        self._key_file = key_file
        self._card_bits = card_bits
        self._session: Session | None = None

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

    def _secure_session(self) -> Session:
        if self._session and (fault := self._session.fault):
            self.close()
            raise fault
        if not self._session:
            self._session = Session(self._path, self._baud, self._address, read_key(self._key_file))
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

    def pair(self, pairing: Pairing) -> bool:
        file = self.osdp_key_file
        if file.exists() and not pairing.replace:
            raise DeviceError(f"{file} exists already. To take a new key from the panel, add --replace.")

        def keep(key: bytes) -> None:
            if not is_secret(key):
                raise DeviceError("The panel sent the key that everyone knows. Have it make a secret one.")
            try:
                pairing.write_secret(file, f"{key.hex()}\n".encode())
            except OSError as error:
                raise DeviceError(f"Cannot write {file}: {error.strerror}. Nothing was paired.") from None

        with closing(PairingSession(self.port, self.baud, self.address, keep)) as session:
            pairing.listening()
            if not _comes_true(lambda: session.has_key, session, pairing.seconds):
                raise DeviceError(
                    f"The panel sent no key. Check that it polls address {self.address} at {self.baud} baud, "
                    "and that it is set to give this reader a key."
                )
            return _comes_true(lambda: session.proved, session, PROOF_SECONDS)


def _comes_true(condition: Callable[[], bool], session: Session, seconds: float) -> bool:
    give_up = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up:
        if session.fault:
            raise session.fault
        time.sleep(0.05)
    return condition()
