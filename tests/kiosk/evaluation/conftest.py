from pathlib import Path

import pytest

from kiosk.demo.hands import sample
from kiosk.evaluation.methods import Hands
from kiosk.evaluation.scans import Collection, Scan, Specimen


@pytest.fixture(scope="package")
def collection():
    """Eight generated people; person p has scans 3p, 3p + 1 and 3p + 2."""
    placements = [(person, placement) for person in range(8) for placement in range(3)]
    scans = [Scan(str(person), Path(f"{person}/{placement}.png"), False) for person, placement in placements]
    specimens = {index: Specimen.of(sample(*which)) for index, which in enumerate(placements)}
    return Collection(scans, specimens, {})


@pytest.fixture(scope="package")
def hands(collection):
    return Hands(list(collection.specimens.values()))
