"""Fixtures for a bare store, on each database. Import those that a folder of tests needs."""

import itertools

import pytest

from enrollment.db.store import create_store
from tests.support.sites import Site


@pytest.fixture
def empty_site(request, tmp_path):
    """Makes a place for a site on the named database, with neither tables nor a key."""
    numbers = itertools.count()

    def make(backend):
        folder = tmp_path / f"site{next(numbers)}"
        folder.mkdir()
        if backend == "sqlite":
            return Site(f"sqlite:///{folder}/kiosk.db", folder / "kiosk.key")
        return Site(request.getfixturevalue("postgres").new_database(), folder / "kiosk.key")

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture
def site(empty_site, backend):
    return empty_site(backend)


@pytest.fixture
def store(site):
    with create_store(site.url, site.key_file) as store:
        yield store
