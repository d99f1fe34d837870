import pytest

from tests.support.harness import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def door(site):
    with site.in_process() as door:
        yield door
