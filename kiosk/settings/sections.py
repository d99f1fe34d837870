"""Every setting, with its default and its limits. docs/configuration.md explains them."""

import ipaddress
import zoneinfo
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import unquote

import tzlocal
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from drivers.catalogue import OUTPUTS, SCANNERS
from drivers.outputs.settings import OutputSettings
from drivers.scanners.settings import ScannerSettings
from kiosk.settings.drivers import Drivers, by_driver, keys
from kiosk.settings.values import (
    ANY_CASE,
    Address,
    File,
    LanguageCode,
    Line,
    Listen,
    Threshold,
    Url,
    beside_file,
)

CENTURY_DAYS = 36_500
MAX_LANGUAGES = 8  # more would not fit across a small screen
SQLITE = "sqlite:///"
CONSENT_NOTICE = (  # one consent serves every door, so it promises nothing that a door may not offer
    "This site uses a scan of your hand to recognise you at its doors, and for nothing else. "
    "The scans taken now are stored encrypted; scans taken at the door are not kept. "
    "Each attempt to enter is logged. You may decline and ask staff for another way in, "
    "and you may withdraw at any time and have your hand erased."
)


class SettingsError(Exception):
    """The config file cannot be used. The message is one line that names the file and the cause."""


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, validate_default=True
    )


class SiteSettings(Section):
    timezone: Line = ""
    consent_notice: str = Field(default=CONSENT_NOTICE, pattern=r"\S", max_length=20_000)
    languages: list[LanguageCode] = Field(default=["en"], min_length=1, max_length=MAX_LANGUAGES)
    catalogues: File = Path("languages")
    longest_shift_hours: float = Field(default=20, ge=1, le=72)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if not name:
            return name
        zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
        if name.lower() not in zones:
            raise ValueError('should be a time zone such as "Europe/Istanbul", or "" for this machine\'s')
        return zones[name.lower()]

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone) if self.timezone else tzlocal.get_localzone()

    @property
    def longest_shift(self) -> timedelta:
        return timedelta(hours=self.longest_shift_hours)


RelaySettings = Annotated[OutputSettings, by_driver(OUTPUTS)]


class DoorSettings(Section):
    name: Line = Field(default="main", pattern=r"\S", max_length=64)
    mode: Annotated[Literal["hand", "id+hand"], ANY_CASE] = "hand"
    pin: Annotated[Literal["instead", "also", "never"], ANY_CASE] = "instead"
    unlock_seconds: float = Field(default=3, ge=0.1, le=60)
    held_open_seconds: float = Field(default=30, ge=0.1, le=3600)
    exit_handle: bool = False
    direction: Annotated[Literal["in", "out"] | None, ANY_CASE] = None


class MatchingSettings(Section):
    matcher: Annotated[Literal["fused", "ica2"], ANY_CASE] = "fused"
    threshold: Threshold = "eer"
    verify_threshold: Threshold = "eer"
    max_stranger_rate: float = Field(default=0.0001, ge=1e-12, le=0.05)


class StoreSettings(Section):
    url: Line = Field(default=f"{SQLITE}kiosk.db", repr=False)  # may hold a password
    key_file: File = Path("kiosk.key")
    offline_hours: float = Field(default=0, ge=0, le=720)

    @field_validator("url")
    @classmethod
    def _lasting_database(cls, url: str, info: ValidationInfo) -> str:
        if url.startswith(("postgresql://", "postgresql+psycopg://")):
            return url
        file = url.removeprefix(SQLITE)
        if file in (url, "", ":memory:") or "?" in file:
            raise ValueError(f'should be "{SQLITE}FILE" or "postgresql://USER:PASSWORD@HOST/DATABASE"')
        return SQLITE + str(beside_file(file, info)).replace("%", "%25").replace("?", "%3F")

    @property
    def sqlite_file(self) -> Path | None:
        return Path(unquote(self.url.removeprefix(SQLITE))) if self.url.startswith(SQLITE) else None


class WebSettings(Section):
    listen: Listen = Field(default="127.0.0.1:8470")  # type: ignore[assignment]
    desk_listen: Listen | None = None
    certificate: File = Path("desk.crt")
    key: File = Path("desk.key")
    session_minutes: float = Field(default=30, ge=1, le=1440)

    @field_validator("listen")
    @classmethod
    def _loopback(cls, address: Address) -> Address:
        if not ipaddress.ip_address(address.host).is_loopback:
            raise ValueError("should be a loopback address; desk_listen serves the desk to the network")
        return address


class RetentionSettings(Section):
    hands_after_validity_days: int = Field(default=30, ge=1, le=CENTURY_DAYS)
    hands_unused_days: int = Field(default=1095, ge=1, le=CENTURY_DAYS)
    events_days: int = Field(default=730, ge=1, le=CENTURY_DAYS)


class BackupSettings(Section):
    folder: File = Path("backups")
    keep_days: int = Field(default=14, ge=1, le=CENTURY_DAYS)


class MqttSettings(Section):
    host: Line = ""
    port: int = Field(default=1883, ge=1, le=65535)
    topic: Line = Field(default="hand-kiosk", pattern=r"^[^#+$][^#+]*$")
    username: Line = ""
    password: Line = Field(default="", repr=False)
    tls: bool = False
    ca_file: File | None = None
    discovery_prefix: Line = Field(default="homeassistant", pattern=r"^[^#+$]*$")


class AlertSettings(Section):
    webhook: Url | None = Field(default=None, repr=False)  # such addresses hold a secret
    heartbeat: Url | None = Field(default=None, repr=False)


class Settings(Section):
    site: SiteSettings = SiteSettings()
    scanner: Annotated[ScannerSettings, by_driver(SCANNERS)] = Field(default={})  # type: ignore[assignment]
    relay: RelaySettings = Field(default={})  # type: ignore[assignment]
    door: DoorSettings = DoorSettings()
    matching: MatchingSettings = MatchingSettings()
    store: StoreSettings = StoreSettings()
    web: WebSettings = WebSettings()
    retention: RetentionSettings = RetentionSettings()
    backup: BackupSettings = BackupSettings()
    mqtt: MqttSettings = MqttSettings()
    alerts: AlertSettings = AlertSettings()

    @property
    def only_records_leaving(self) -> bool:
        """A time clock for punching out. It opens nothing, so a lockdown is no reason to refuse anyone."""
        return self.door.direction == "out" and not self.relay.can.open

    @model_validator(mode="after")
    def _trigger_is_wired(self) -> Self:
        if self.scanner.trigger == "input" and not self.relay.trigger_input:
            raise ValueError('scanner.trigger = "input" needs relay.trigger_input, the input\'s number')
        return self


def known_keys() -> list[tuple[str, str]]:
    """Every section and key, whichever driver it is for."""
    drivers: dict[str, Drivers] = {"scanner": SCANNERS, "relay": OUTPUTS}
    return [
        (name, key)
        for name, section in Settings()
        for key in (keys(drivers[name]) if name in drivers else type(section).model_fields)
    ]
