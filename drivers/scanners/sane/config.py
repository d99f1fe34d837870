"""A copy of the machine's SANE configuration that does not search the network.

A search takes many seconds, and a door must never take its scans from a device that merely answered one.
"""

import re
from pathlib import Path

SYSTEM_CONFIG = Path("/etc/sane.d")
NETWORK_BACKENDS = frozenset({"airscan", "dell1600n_net", "escl", "net"})
NETWORK_LINE = re.compile(r"^[ \t]*(net|tcp|bjnp|mfnp)\b.*$", re.MULTILINE)


def write_local_config(folder: Path, system: Path = SYSTEM_CONFIG) -> None:
    def text(file: Path) -> str:
        return file.read_text("latin-1")  # any bytes pass through unchanged

    for file in system.glob("*.conf"):
        (folder / file.name).write_text(NETWORK_LINE.sub("", text(file)), "latin-1")
    (folder / "pixma.conf").write_text("networking=no\n")  # its default is to broadcast
    lists = [*system.glob("dll.conf"), *system.glob("dll.d/*")]
    backends = {name for file in lists for name in re.findall(r"^[ \t]*(\w+)", text(file), re.MULTILINE)}
    (folder / "dll.conf").write_text("".join(f"{name}\n" for name in sorted(backends - NETWORK_BACKENDS)))
