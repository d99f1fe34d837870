"""Every driver, under its name in the config file. A new one needs its own file, and a line here."""

from drivers.outputs.lcus import LcusSettings
from drivers.outputs.modbus import ModbusSettings
from drivers.outputs.osdp_reader import OsdpSettings
from drivers.outputs.settings import NoOutputSettings, OutputSettings
from drivers.scanners.settings import FolderSettings, SaneSettings, ScannerSettings
from drivers.simulators.virtual_relay import VirtualSettings

SCANNERS: dict[str, type[ScannerSettings]] = {  # the first is the default
    "sane": SaneSettings,
    "folder": FolderSettings,
}
OUTPUTS: dict[str, type[OutputSettings]] = {  # the first is the default
    "none": NoOutputSettings,
    "modbus": ModbusSettings,
    "lcus": LcusSettings,
    "osdp": OsdpSettings,
    "virtual": VirtualSettings,
}
