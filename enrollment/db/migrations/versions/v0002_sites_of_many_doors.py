"""The second schema. Each step also runs on an empty database, and on a backup that is being restored."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _event_details()
    _admin_only_groups()
    _old_and_new_values()
    _latest_logged_time()
    _handed_key()
    _retention_periods()


def _admin_only_groups() -> None:
    op.add_column(
        "access_groups", sa.Column("admin_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def _old_and_new_values() -> None:
    op.add_column("events", sa.Column("change", sa.Text()))


def _latest_logged_time() -> None:
    """From each door's last event: a clock that once ran ahead, and was put right, is no fault today."""
    op.add_column("chains", sa.Column("latest", sa.BigInteger()))
    op.execute(
        "UPDATE chains SET latest = "
        "(SELECT time FROM events WHERE events.door = chains.door AND events.sequence = chains.sequence)"
    )


def _handed_key() -> None:
    op.add_column("site", sa.Column("handed_key", sa.LargeBinary()))


def _retention_periods() -> None:
    op.create_table(
        "retention_periods",
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("days", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("door", name="retention_periods_pk"),
    )


def _event_details() -> None:
    op.add_column("events", sa.Column("detail", sa.Text(), nullable=False, server_default=""))
