"""How every command reaches its site, and how it reports what went wrong."""

import getpass
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from rich.cells import cell_len

from enrollment.errors import Refused, SiteError, StoreError
from enrollment.people.actor import Actor, Role
from enrollment.text import printable
from kiosk.settings.loading import load_settings
from kiosk.settings.sections import Settings, SettingsError
from kiosk.workflows.confirmation import Confirm

if TYPE_CHECKING:
    from enrollment.db.store import Store

REFUSED = 1
MISCONFIGURED = 2

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
Json = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]


def fail(message: str, code: int = REFUSED) -> NoReturn:
    typer.echo(printable(message), err=True)
    raise typer.Exit(code)


@contextmanager
def reporting() -> Iterator[None]:
    """Turn the errors that a user can act on into one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # the terminal's encoding may lack a letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (SettingsError, SiteError) as error:
        fail(str(error), MISCONFIGURED)
    except (Refused, StoreError) as error:
        fail(str(error))
    except BrokenPipeError:  # as in `log | head`; Typer ends quietly
        raise
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")


def load(context: typer.Context) -> Settings:
    with reporting():
        return load_settings(context.obj)


def connect(settings: Settings) -> "Store":
    from enrollment.db.store import open_store  # only here, so that `lock` loads no database

    return open_store(settings.store.url, settings.store.key_file, settings.door.name, settings.backup.folder)


@contextmanager
def opened(context: typer.Context) -> Iterator[tuple[Settings, "Store"]]:
    settings = load(context)
    with reporting(), connect(settings) as store:
        yield settings, store


def actor() -> Actor:
    """Who runs this command. Whoever can read the site's key can do anything, and so is an admin."""
    try:
        user = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = str(os.getuid())
    return Actor(f"cli:{printable(user)}", Role.ADMIN)


def print_utf8(lines: Iterable[str]) -> None:
    """For output that becomes a file, whose encoding must not depend on the terminal's."""
    for line in lines:
        sys.stdout.buffer.write(line.encode())


def at_keyboard() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def confirm(question: str) -> None:
    """Return only on a yes, from the keyboard or from a pipe."""
    with suppress(typer.Abort):
        if sys.stdin and typer.confirm(question):
            return
    fail("Nothing was changed. To go ahead without being asked, add --yes.")


def asking(yes: bool) -> Confirm:
    """A workflow's warnings are printed even when nobody is asked."""

    def warn(warning: str) -> None:
        typer.echo(printable(warning), err=True)
        if not yes:
            confirm("Go ahead?")

    return warn


def ask_secret(prompt: str) -> str:
    """From the keyboard, twice and unseen, or from a pipe. An argument would show in the process list."""
    if at_keyboard():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=True))
    secret = sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
    if not secret or printable(secret) != secret:  # nobody could type it at the desk
        fail(f"{prompt}: type it in a terminal, or pipe it in as one line of plain text.", MISCONFIGURED)
    return secret


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns, one row a line, in which nobody's text is taken for markup or an escape code."""
    lines = [["" if cell is None else printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.echo("  ".join(cells).rstrip())
