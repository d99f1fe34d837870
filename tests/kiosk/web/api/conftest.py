from contextlib import ExitStack

import httpx
import pytest

from enrollment.people import tokens
from enrollment.people.actor import Role
from tests.support.harness import ACTOR, Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), site={"timezone": "Europe/Berlin"})
    with site, site.in_process() as site.door:
        yield site


@pytest.fixture(scope="module")
def caller(site):
    """A program with this token. Like curl, it sends no Origin."""

    def connect(token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=f"{site.url}/api/v1", headers=headers, trust_env=False, timeout=40)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield connect


@pytest.fixture(scope="module")
def by_role(site, caller):
    return {role: caller(tokens.add(site.store, ACTOR, role, role)) for role in Role}


@pytest.fixture
def api(by_role):
    return by_role[Role.STAFF]


@pytest.fixture
def admin(by_role):
    return by_role[Role.ADMIN]
