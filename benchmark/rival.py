"""The yardstick: MediaPipe Hands, which needs an older numpy and so gets an environment of its own."""

import json
import subprocess
import venv
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from benchmark.results import progress
from kiosk.vision.geometry import Image

VERSION = "0.10.21"


def install(cache: Path) -> Path:
    """Returns the environment's Python."""
    home = cache / "mediapipe"
    python = home / "bin" / "python"
    if not any(home.glob(f"lib/*/site-packages/mediapipe-{VERSION}.dist-info")):
        progress(f"Installing MediaPipe {VERSION} into {home}")
        venv.create(home, with_pip=True, clear=True)
        if subprocess.run([python, "-m", "pip", "install", "--quiet", f"mediapipe=={VERSION}"]).returncode:
            raise SystemExit(f"MediaPipe {VERSION} could not be installed. It needs Python 3.12 or older.")
    return python


def landmark_seconds(python: Path, scans: list[Image]) -> list[float]:
    """For each scan in which it finds a hand. Where it finds none, it does only half of the work."""
    with NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *scans)
        script = Path(__file__).with_name("landmarks.py")
        done = subprocess.run([python, "-I", script, file.name], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"MediaPipe failed:\n{done.stderr}")
    return [seconds for seconds, found in json.loads(done.stdout) if found]
