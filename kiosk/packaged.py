"""The files in config/ and systemd/, wherever the package is installed."""

from pathlib import Path


def packaged_file(name: str) -> Path:
    """`name` is a path in the repository, such as "config/kiosk.toml"."""
    package = Path(__file__).parent
    in_wheel = package / name
    return in_wheel if in_wheel.exists() else package.parent / name
