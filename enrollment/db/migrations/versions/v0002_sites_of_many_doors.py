"""The second schema. Each step also runs on an empty database, and on a backup that is being restored."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _event_details()
    _end_dates()
    _roster_feed()
    _everyone()
    _admin_only_groups()
    _old_and_new_values()
    _latest_logged_time()
    _handed_key()
    _retention_periods()
    _tokens()
    _doors()
    _alarms()
    _duress_pins()


def _everyone() -> None:
    """No group meant every door at any hour. Those people get a group that says so."""
    db = op.get_bind()
    if not db.scalar(sa.text("SELECT count(*) FROM site")):
        return
    rows = db.execute(sa.text("SELECT name, doors IS NULL AND schedule IS NULL FROM access_groups"))
    existing = {name.casefold(): (name, is_unlimited) for name, is_unlimited in rows}
    name = "Everyone"
    while name.casefold() in existing and not existing[name.casefold()][1]:
        name += " (all doors)"  # the site has its own group of that name, which gives less
    if name.casefold() in existing:
        name = existing[name.casefold()][0]
    else:
        db.execute(sa.text("INSERT INTO access_groups (name) VALUES (:name)"), {"name": name})
    groupless = "FROM people WHERE NOT EXISTS (SELECT 1 FROM memberships WHERE person = people.key)"
    join = f"INSERT INTO memberships (person, group_name) SELECT key, :name {groupless}"
    db.execute(sa.text(join), {"name": name})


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


def _end_dates() -> None:
    """An end date may have been set by the person's latest edit. One in the year 9999 is no end."""
    op.add_column("people", sa.Column("until_set", sa.BigInteger()))
    op.execute(
        "UPDATE people SET until_set = "
        "(SELECT max(time) FROM events WHERE events.person = people.key AND kind || '' = 'person_edited')"
    )
    op.execute("UPDATE people SET valid_until = NULL WHERE valid_until > 253370764800000000")


def _roster_feed() -> None:
    op.add_column("people", sa.Column("lapsed", sa.Text()))
    op.add_column("people", sa.Column("lapsed_at", sa.BigInteger()))
    op.create_table(
        "roster_terms",
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("meaning", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("topic", "term", name="roster_terms_pk"),
    )


def _tokens() -> None:
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("last_used", sa.BigInteger()),
        sa.PrimaryKeyConstraint("name", name="tokens_pk"),
        sa.UniqueConstraint("hash", name="tokens_hash_uq"),
    )


def _doors() -> None:
    op.create_table(
        "doors",
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kiosk", sa.Text()),
        sa.Column("ticket", sa.Text(), nullable=False),
        sa.Column("seen", sa.BigInteger(), nullable=False),
        sa.Column("missed", sa.Boolean(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("unlock_hours", sa.Text()),
        sa.Column("unlock_signature", sa.LargeBinary()),
        sa.Column("ended_period", sa.BigInteger()),
        sa.PrimaryKeyConstraint("folded_name", name="doors_pk"),
    )
    op.create_table(
        "orders",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("sent", sa.BigInteger(), nullable=False),
        sa.Column("sealed", sa.LargeBinary()),
        sa.Column("receipt", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="orders_pk"),
    )
    op.create_index("events_door_ix", "events", ["door", "time", "id"])
    op.create_index("events_door_kind_ix", "events", ["door", "kind", "time", "id"])


def _alarms() -> None:
    op.create_table(
        "alarms",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), autoincrement=False),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("event", sa.BigInteger(), nullable=False),
        sa.Column("first", sa.BigInteger(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.Column("times", sa.Integer(), nullable=False),
        sa.Column("acknowledged", sa.BigInteger()),
        sa.Column("acknowledged_by", sa.Text()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("untold", sa.Boolean(), nullable=False),
        sa.Column("next_try", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="alarms_pk"),
    )
    op.create_index("alarms_untold_ix", "alarms", ["untold"])
    op.create_index("alarms_acknowledged_ix", "alarms", ["acknowledged", "door", "kind"])


def _duress_pins() -> None:
    op.add_column("people", sa.Column("duress_hash", sa.Text()))
