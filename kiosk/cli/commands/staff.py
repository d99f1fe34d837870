"""`staff` and `tokens`: the accounts that may log in to the desk, and the programs that may use the API."""

from typing import Annotated

import typer

from enrollment import times
from enrollment.people import staff, tokens
from enrollment.people.actor import Role
from kiosk.cli import site

commands = typer.Typer()
app = typer.Typer(no_args_is_help=True, help="Manage who may log in to the desk.")
token_app = typer.Typer(no_args_is_help=True, help="Manage which programs may use the API.")
commands.add_typer(app, name="staff")
commands.add_typer(token_app, name="tokens")


@app.command()
def add(
    context: typer.Context,
    login: str,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="A viewer only reads.")] = Role.STAFF,
    admin: Annotated[bool, typer.Option("--admin", help="As --role admin. The first always is one.")] = False,
) -> None:
    """Add an account. Asks for its password, or reads it from a pipe."""
    if admin and role is Role.VIEWER:
        site.fail("Give only one of --admin and --role.", site.MISCONFIGURED)
    with site.opened(context) as (_, store):
        added = staff.add(
            store, site.actor(), login, site.ask_secret("Password"), Role.ADMIN if admin else role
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


@token_app.command("add")
def add_token(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="What the log will call the program.")],
    role: Annotated[Role, typer.Option(case_sensitive=False, help="As for staff: a viewer only reads.")],
) -> None:
    """Print a new token. It is shown only this once."""
    with site.opened(context) as (_, store):
        typer.echo(tokens.add(store, site.actor(), name, role))


@token_app.command("list")
def list_tokens(context: typer.Context) -> None:
    """List the tokens, and when each was last used, to within an hour."""
    with site.opened(context) as (settings, store):
        zone = settings.site.zone
        rows = [
            (token.name, token.role, times.show(token.created, zone), times.show(token.last_used, zone))
            for token in tokens.every(store)
        ]
    site.table(("Token", "Role", "Made", "Last used"), rows)


@token_app.command("revoke")
def revoke_token(context: typer.Context, name: str) -> None:
    """Refuse a token from its next request."""
    with site.opened(context) as (_, store):
        tokens.revoke(store, site.actor(), name)
    typer.echo(f"The token {name!r} is revoked.")
