"""`certificate`: TLS for the desk."""

from typing import Annotated

import typer

from kiosk.cli import site
from kiosk.web.server import certificate

commands = typer.Typer()


@commands.command("certificate")
def make_certificate(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Each host name or IP address that staff will type. Default: this machine's."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the certificate that is there.")
    ] = False,
) -> None:
    """Make the certificate that lets other machines use the desk."""
    web = site.load(context).web
    if not replace and (taken := [file for file in (web.certificate, web.key) if file.exists()]):
        site.fail(f"{taken[0]} exists already. Add --replace to make a new one.")
    names = names or certificate.own_names(web)
    with site.reporting():
        made = certificate.create(web, names)
    typer.echo(f"Wrote {web.certificate} for {', '.join(names)}, valid until {made.not_valid_after_utc:%F}.")
    typer.echo(
        f"Browsers will ask whether to trust it. Its SHA-256 fingerprint is\n{certificate.fingerprint(made)}"
    )
    if not web.desk_listen:
        typer.echo('To use it, set desk_listen = "0.0.0.0:8471" under [web].')
    typer.echo("Then reload the daemon: systemctl reload hand-kiosk")
