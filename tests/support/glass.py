"""A scanner's glass for tests: SANE's own `pnm` backend, serving a file that the test swaps."""

import numpy as np
from PIL import Image

DPI = 75  # the lowest that the backend offers, and so what the driver picks


class Glass:
    def __init__(self, folder):
        self.file = folder / "glass.ppm"
        config = folder / "sane.d"
        config.mkdir()
        (config / "dll.conf").write_text("pnm\ntest\n")
        self.env = {"SANE_CONFIG_DIR": str(config)}
        self.config_lines = f'driver = "sane"\ndevice = "pnm:0"\noptions = {{ filename = "{self.file}" }}\n'
        self.clear()

    def show(self, pixels, dpi=45):
        """Lay a picture of that resolution on the glass."""
        image = Image.fromarray(pixels)
        size = (round(image.width * DPI / dpi), round(image.height * DPI / dpi))
        image.resize(size, Image.Resampling.BICUBIC).save(self.file.with_suffix(".new"), "PPM")
        self.file.with_suffix(".new").replace(self.file)

    def clear(self):
        self.show(np.zeros((526, 383, 3), np.uint8))
