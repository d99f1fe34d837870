"""The manual's links lead somewhere, and its commands are the product's."""

import re
from pathlib import Path

import pytest
import typer.main

from kiosk.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command, path=()):
    yield path, command
    for name in getattr(command, "commands", ()):
        yield from commands(command.get_command(None, name), (*path, name))


@pytest.fixture(scope="module")
def options():
    """Of each command, by its words."""
    every = commands(typer.main.get_command(app))
    return {path: {"--help", *(name for it in command.params for name in it.opts)} for path, command in every}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_every_command_is_listed(options):
    rows = (ROOT / "docs/commands.md").read_text().splitlines()
    assert [it for it in options if not any(all(f"`{word}`" in row for word in it) for row in rows)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_that_is_shown_with_a_command_is_its_own(page, options):
    for shown in re.findall(r"(?:hand-kiosk (?:--config \S+ )?|`)([a-z][^`#\n]*)", page.read_text()):
        words = tuple(shown.split())
        if known := options.get(words[:2]) or options.get(words[:1]):
            assert set(re.findall(r"--[a-z-]+", shown)) <= known, shown
