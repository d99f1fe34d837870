"""`staff`: the accounts that may log in to the desk."""

from typing import Annotated

import typer

from enrollment.people import staff
from kiosk.cli import site

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="Manage who may log in to the desk.")
commands.add_typer(app, name="staff")


@app.command()
def add(
    context: typer.Context,
    login: str,
    admin: Annotated[bool, typer.Option("--admin", help="The first account always is one.")] = False,
) -> None:
    """Add an account. Asks for its password, or reads it from a pipe."""
    with site.opened(context) as (_, store):
        added = staff.add(
            store, site.actor(), login, site.ask_secret("Password"), "admin" if admin else "staff"
        )
    typer.echo(f"Added {added.login} as {added.role}.")


@app.command()
def reset(context: typer.Context, login: str) -> None:
    """Set a new password, and log the account out everywhere."""
    with site.opened(context) as (_, store):
        staff.reset(store, site.actor(), login, site.ask_secret("New password"))
    typer.echo("The password is set.")


@app.command()
def remove(context: typer.Context, login: str) -> None:
    """Remove an account."""
    with site.opened(context) as (_, store):
        staff.remove(store, site.actor(), login)
    typer.echo("The account is removed.")


@app.command("list")
def list_staff(context: typer.Context) -> None:
    """List the accounts."""
    with site.opened(context) as (_, store):
        site.table(("Login", "Role"), ((account.login, account.role) for account in staff.everyone(store)))
