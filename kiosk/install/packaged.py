"""Where an installation keeps its files."""

from pathlib import Path

DEFAULT_CONFIG = Path("/etc/hand-kiosk/kiosk.toml")


def packaged_file(name: str) -> Path:
    """A file in config/ or systemd/, such as "config/kiosk.toml", in a wheel or in a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / name
    return in_wheel if in_wheel.exists() else package.parent / name
