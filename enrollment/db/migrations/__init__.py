"""Schema migrations: one Alembic revision in versions/ for each released schema."""

from pathlib import Path

from sqlalchemy import Connection

from enrollment.errors import SiteError


def upgrade(db: Connection, version: str = "head") -> None:
    """Migrate within the caller's transaction, so that a crash leaves the old schema whole."""
    # Alembic is slow to import, and an up-to-date store never needs it.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, version)
    except CommandError as error:
        raise SiteError("A newer release of hand-kiosk wrote this data. Upgrade hand-kiosk here.") from error
