import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from enrollment.people import staff
from tests.support.client import PASSWORD, Client
from tests.support.harness import ACTOR, Site

PATIENCE_MS = 30_000
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@contextmanager
def staffed(folder, **sections):
    with Site(folder, **sections) as site:
        staff.add(site.store, ACTOR, "admin", PASSWORD)
        yield site


@pytest.fixture
def site(tmp_path):
    """Not started yet."""
    with staffed(tmp_path) as site:
        yield site


@pytest.fixture
def door(site):
    with site.in_process() as door:
        yield door


@pytest.fixture
def desk(site, door):
    with Client(site.url) as client:
        client.log_in("admin")
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET.split())


@pytest.fixture
def tab(browser):
    """Opens an address. A script error, or anything that the security policy had to block, fails the test."""
    faults = []

    def open_tab(url):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto(url)
        return page

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield open_tab
    assert not faults
