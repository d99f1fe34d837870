import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import venv
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from kiosk.cli.main import app
from kiosk.demo import cast
from kiosk.demo.premises import DemoSite
from tests.kiosk.web.conftest import browser as browser
from tests.kiosk.web.conftest import tab as tab

CHECKOUT = Path(__file__).parents[3]
COMMAND = Path(sys.executable).with_name("hand-kiosk")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def at_a_terminal(temporary):
    """The demo as a person runs it. Yields the process and what it said before it settled down to wait."""
    keyboard, terminal = os.openpty()
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        [COMMAND, "demo"], stdin=terminal, stdout=subprocess.PIPE, text=True, env=environment
    ) as demo:
        try:
            yield demo, "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
        finally:
            demo.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_newcomer_is_enrolled_and_let_in_from_the_page(tab, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("demo")
    with ExitStack() as stack:
        with suppress(OSError):  # taken already, which serves as well
            stack.enter_context(socket.create_server(("127.0.0.1", 8470)))
        demo, said = stack.enter_context(at_a_terminal(temporary))
        url, password = re.search(r"(http://127.0.0.1:\d+)/demo/.*password (\S+)", said, re.S).groups()
        page = tab(f"{url}/demo/")
        newcomer = page.get_by_role("button", name="A newcomer")
        screen = page.frame_locator("iframe").locator("main")
        newcomer.click()
        expect(screen).to_contain_text("No entry")
        expect(page.frame_locator("iframe").locator("#scan")).to_be_hidden()  # choosing a hand scans it
        page.keyboard.type(f"1\n{page.locator('#pin').inner_text()}\n")
        expect(page.locator("#verdict")).to_contain_text("Granted: Member 1 (PIN)")

        desk = tab(f"{url}/desk/enrol")
        desk.fill("[name=login]", "admin")
        desk.fill("[name=password]", password)
        desk.keyboard.press("Enter")
        desk.fill("[name=id]", "77")
        desk.fill("[name=name]", "Newcomer")
        desk.check("[name=agreed]")
        desk.get_by_role("button", name="Start scanning").click()
        for step in ("Placement 1", "Placement 2", "Placement 3"):
            expect(desk.locator("#next-step")).to_contain_text(step)
            newcomer.click()
            desk.get_by_role("button", name="Scan", exact=True).click()
        desk.get_by_role("button", name="Finish").click()
        desk.wait_for_url("**/desk/people/*")

        newcomer.click()
        expect(screen).to_contain_text("Newcomer")
        expect(page.locator("#verdict")).to_contain_text("Granted: ID 77")

        assert list(temporary.iterdir())
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
        assert not list(temporary.iterdir())


def test_a_hand_takes_the_place_of_one_that_still_waits(tmp_path):
    (site := DemoSite(tmp_path)).glass.mkdir()
    for grey in (1, 2, 3):
        site.lay(np.full((9, 9), grey, np.uint8))
    assert [PIL.Image.open(file).getpixel((0, 0)) for file in site.glass.iterdir()] == [3]


def test_a_wrong_outcome_is_exit_1(monkeypatch):
    member_for_a_stranger = replace(cast.ACTS["stranger"], scan=cast.ACTS["member"].scan)
    monkeypatch.setattr(cast, "NARRATED", {"stranger": member_for_a_stranger})
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    result = CliRunner().invoke(app, ["demo"])
    assert result.exit_code == 1
    assert "wrong outcome. Granted: Member 1" in result.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A committed copy of the checkout as it stands, so that building leaves nothing here."""
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # deleted, but not yet committed
            shutil.copy(CHECKOUT / name, copy / name)
    for command in ("init", "add --all", "-c user.name=test -c user.email=test@localhost commit -m Test"):
        run("git", *command.split(), cwd=copy, env={"PATH": os.environ["PATH"]})
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_installed_outside_the_checkout(repository, source, tmp_path_factory):
    home, pip = tmp_path_factory.mktemp(source), [sys.executable, "-m", "pip"]
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", home, repository)
        (package,) = home.glob("*.whl")
    venv.create(home / "venv", symlinks=True)
    run(*pip, "--python", home / "venv/bin/python", "install", "--no-deps", "--no-compile", package)
    # Lend it our dependencies. A folder added like this has its own .pth files ignored, the checkout's too.
    (installed,) = home.glob("venv/lib/*/site-packages")
    (installed / "dependencies.pth").write_text(str(Path(np.__file__).parents[1]))

    (home / "tmp").mkdir()
    said = run(home / "venv/bin/hand-kiosk", "demo", cwd=home, env={"TMPDIR": str(home / "tmp")})
    assert [said.count(words) for words in ("unlocked for", "No match", "Retry")] == [3, 1, 2]
    assert not list((home / "tmp").iterdir())
    pages = [*repository.glob("kiosk/**/*.html"), *repository.glob("kiosk/**/*.[jc]s*")]
    assert [page for page in pages if not (installed / page.relative_to(repository)).exists()] == []
