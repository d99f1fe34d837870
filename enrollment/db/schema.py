"""The tables. Any change here needs a migration, and a new SCHEMA_VERSION."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)

from enrollment.errors import Damaged

SCHEMA_VERSION = "0002"

# Marks a table that no backup holds, because its rows must not come back: `Table(..., info=TRANSIENT)`.
TRANSIENT = {"transient": True}

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


class Moment(TypeDecorator[datetime]):
    """An aware time, kept as whole microseconds so that every database returns it exactly."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        try:
            return None if value is None else EPOCH + value * MICROSECOND
        except (TypeError, OverflowError):  # SQLite lets anything be written to any column
            raise Damaged("A stored time was altered: it is no time at all.") from None


# SQLite's INTEGER has 64 bits, and only under that name is a primary key the row's own address.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_name)s_uq",
        "ix": "%(table_name)s_%(column_0_name)s_ix",
    }
)

# One row.
site = Table(
    "site",
    metadata,
    Column("id", Text, primary_key=True),
    Column("wrapped_key", LargeBinary, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("lockdown", Boolean, nullable=False),
    Column("scrub_due", Boolean, nullable=False),
    Column("trusted_time", Moment, nullable=False),
    Column("steady_seconds", Double, nullable=False),
    Column("lease_holder", Text),
    Column("lease_until", Moment),
    Column("chains_signature", LargeBinary, nullable=False),
    Column("handed_key", LargeBinary),  # the newest site key, sealed, for the doors that are running
)

# Unused, but part of the released schema.
state = Table(
    "state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("version", Text, primary_key=True),
    Column("text", Text, nullable=False),
)

# The only table that holds a name or an ID in the clear.
people = Table(
    "people",
    metadata,
    Column("key", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("folded_id", Text, nullable=False, unique=True),
    Column("folded_name", Text, nullable=False),
    Column("salt", LargeBinary, nullable=False),  # part of the key to this person's hands
    Column("suspended", Boolean, nullable=False),
    Column("visitor", Boolean, nullable=False),
    Column("valid_from", Moment),
    Column("valid_until", Moment),
    Column("card", BigInteger, unique=True),
    Column("pin_hash", Text),
    Column("duress_hash", Text),  # counts only beside a PIN
    Column("consent_at", Moment),
    Column("consent_version", Text, ForeignKey("notices.version")),
    Column("created", Moment, nullable=False),
    Column("last_used", Moment),
    Column("until_set", Moment),  # when valid_until was last changed
    Column("lapsed", Text),  # why an import suspended them; null if staff did, or nobody
    Column("lapsed_at", Moment),
    Index(None, "folded_name", "folded_id"),
)

# What staff have said that the headings and words of their roster files mean.
roster_terms = Table(
    "roster_terms",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("meaning", Text, nullable=False),
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("person", Text, primary_key=True),
    Column("erased", Moment, nullable=False),
)

# One row a scan. The scan comes last, so that SQLite reads a template without paging through it.
scans = Table(
    "scans",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    Column("person", Text, ForeignKey("people.key"), nullable=False),
    Column("side", Text, nullable=False),
    Column("pipeline", Integer, nullable=False, index=True),
    Column("template", LargeBinary, nullable=False),
    Column("scan", LargeBinary, nullable=False),
    Index(None, "person", "side"),
)

# The revisions at which each person's hands last changed, and were last destroyed. Outlives the person.
hand_changes = Table(
    "hand_changes",
    metadata,
    Column("person", Text, primary_key=True),
    Column("changed", BigInteger, nullable=False, index=True),
    Column("destroyed", BigInteger, nullable=False),
)

# At most one row.
model = Table(
    "model",
    metadata,
    Column("stamp", Serial, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("fitted_on", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hours", Text, nullable=False),
)

holidays = Table(
    "holidays",
    metadata,
    Column("day", Date, primary_key=True),
    Column("name", Text, nullable=False),
)

groups = Table(
    "access_groups",
    metadata,
    Column("name", Text, primary_key=True),
    Column("doors", JSON(none_as_null=True)),  # null: every door
    Column("schedule", Text, ForeignKey("schedules.name")),  # null: any hour
    Column("admin_only", Boolean, nullable=False, server_default=false()),
)

memberships = Table(
    "memberships",
    metadata,
    Column("person", Text, ForeignKey("people.key"), primary_key=True),
    Column("group_name", Text, ForeignKey("access_groups.name"), primary_key=True, index=True),
)

failures = Table(
    "failures",
    metadata,
    Column("subject", LargeBinary, primary_key=True),  # a keyed hash of what was typed
    Column("attempts", Integer, nullable=False),
    Column("latest", Moment, nullable=False),
)

staff = Table(
    "staff",
    metadata,
    Column("login", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("token_hash", LargeBinary, primary_key=True),
    Column("login", Text, ForeignKey("staff.login"), nullable=False),
    Column("started", Moment, nullable=False),
    Column("seen", Moment, nullable=False),
    info=TRANSIENT,
)

# In no backup, which cannot know that a token was revoked since.
tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("hash", LargeBinary, nullable=False, unique=True),
    Column("created", Moment, nullable=False),
    Column("last_used", Moment),
    info=TRANSIENT,
)

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    Column("door", Text, nullable=False),
    Column("sequence", BigInteger, nullable=False),
    Column("time", Moment, nullable=False),
    Column("attempt", Text),
    Column("kind", Text, nullable=False),
    Column("actor", Text),
    Column("person", Text),
    Column("other", Text),
    Column("score", Double),
    Column("reason", Text, nullable=False),
    Column("detail", Text, nullable=False, server_default=""),
    Column("note", LargeBinary),
    Column("signature", LargeBinary, nullable=False),
    Column("change", Text),  # old and new values, as the JSON that was signed
    UniqueConstraint("door", "sequence"),
    Index(None, "time", "id"),
    Index(None, "kind", "time", "id"),
    Index(None, "person", "time", "id"),
    Index(None, "other", "time", "id"),
    Index(None, "door", "time", "id"),
    Index("events_door_kind_ix", "door", "kind", "time", "id"),
    Index(
        "events_noted_ix",
        "id",
        sqlite_where=text("note IS NOT NULL"),
        postgresql_where=text("note IS NOT NULL"),
    ),
)

# The head of each door's chain of events.
chains = Table(
    "chains",
    metadata,
    Column("door", Text, primary_key=True),
    Column("origin", LargeBinary, nullable=False),
    Column("sequence", BigInteger, nullable=False),
    Column("link", LargeBinary, nullable=False),
    Column("latest", Moment),  # the latest time of an event since the clock was last confirmed
)

# Each stands in for a run of events that retention removed.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("door", Text, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("last", BigInteger, nullable=False),
    Column("last_signature", LargeBinary, nullable=False),
    Column("signature", LargeBinary, nullable=False),
)

# The retention periods that each door's config file asks for.
retention_periods = Table(
    "retention_periods",
    metadata,
    Column("door", Text, primary_key=True),
    Column("days", JSON, nullable=False),
)

holds = Table(
    "holds",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    Column("since", Moment, nullable=False),
    Column("until", Moment, nullable=False),
    Column("person", Text),
    Column("note", LargeBinary, nullable=False),
)

doors = Table(
    "doors",
    metadata,
    Column("folded_name", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kiosk", Text),  # the computer and config file that speak for it
    Column("ticket", Text, nullable=False),
    Column("seen", Moment, nullable=False),
    Column("missed", Boolean, nullable=False),  # its silence is in the log
    Column("report", Text, nullable=False),  # JSON
    Column("unlock_hours", Text),
    Column("unlock_signature", LargeBinary),
    Column("ended_period", Moment),
)

orders = Table(
    "orders",
    metadata,
    Column("id", Text, primary_key=True),
    Column("door", Text, nullable=False),  # folded
    Column("sent", Moment, nullable=False),
    Column("sealed", LargeBinary),  # until the door takes it
    Column("receipt", LargeBinary),
    info=TRANSIENT,
)

alarms = Table(
    "alarms",
    metadata,
    Column("number", Serial, primary_key=True, autoincrement=False),
    Column("door", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("event", BigInteger, nullable=False),  # the latest that raised it
    Column("first", Moment, nullable=False),
    Column("latest", Moment, nullable=False),
    Column("times", Integer, nullable=False),
    Column("acknowledged", Moment),
    Column("acknowledged_by", Text),
    Column("tries", Integer, nullable=False),  # to tell the webhook, that have failed in a row
    Column("untold", Boolean, nullable=False, index=True),
    Column("next_try", Moment, nullable=False),
    Index(None, "acknowledged", "door", "kind"),
)
