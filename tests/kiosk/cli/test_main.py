import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest
import typer
from typer.testing import CliRunner

from kiosk.cli import commands
from kiosk.cli.main import MODULES, app


def test_every_command_is_listed_with_its_module():
    found = {}
    for module in pkgutil.walk_packages(commands.__path__, prefix := f"{commands.__name__}."):
        if defined := getattr(import_module(module.name), "commands", None):
            found |= dict.fromkeys(typer.main.get_group(defined).commands, module.name.removeprefix(prefix))
    assert found == MODULES


@pytest.mark.parametrize("words", ["", "enroll", "people erase"])
def test_help_shows_flags_as_flags(words):
    said = CliRunner().invoke(app, [*words.split(), "--help"])
    assert (said.exit_code, "--help" in said.output, "bool" in said.output) == (0, True, False)


def test_the_version_needs_no_site():
    assert re.fullmatch(r"hand-kiosk \d+\.\d+\S*\n", CliRunner().invoke(app, ["--version"]).output)


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'enroll'" in CliRunner().invoke(app, ["enrol"]).output


@pytest.mark.parametrize(
    ("words", "heavy"),
    [("", "numpy sqlalchemy pydantic"), ("lock", "numpy sqlalchemy"), ("people", "numpy fastapi")],
)
def test_a_light_command_loads_nothing_heavy(words, heavy):
    script = (
        "import sys; from kiosk.cli.main import app;"
        f"app({[*words.split(), '--help']}, standalone_mode=False); print(*sys.modules)"
    )
    assert not set(heavy.split()) & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
