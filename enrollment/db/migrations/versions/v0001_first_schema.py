"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "chains",
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("origin", sa.LargeBinary(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("link", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("door", name="chains_pk"),
    )
    op.create_table(
        "checkpoints",
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("first", sa.BigInteger(), nullable=False),
        sa.Column("last", sa.BigInteger(), nullable=False),
        sa.Column("last_signature", sa.LargeBinary(), nullable=False),
        sa.Column("signature", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("door", "first", name="checkpoints_pk"),
    )
    op.create_table(
        "events",
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        sa.Column("door", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("person", sa.Text()),
        sa.Column("other", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("note", sa.LargeBinary()),
        sa.Column("signature", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="events_pk"),
        sa.UniqueConstraint("door", "sequence", name="events_door_uq"),
    )
    op.create_index("events_kind_ix", "events", ["kind", "time", "id"])
    op.create_index(
        "events_noted_ix",
        "events",
        ["id"],
        sqlite_where=sa.text("note IS NOT NULL"),
        postgresql_where=sa.text("note IS NOT NULL"),
    )
    op.create_index("events_other_ix", "events", ["other", "time", "id"])
    op.create_index("events_person_ix", "events", ["person", "time", "id"])
    op.create_index("events_time_ix", "events", ["time", "id"])
    op.create_table(
        "failures",
        sa.Column("subject", sa.LargeBinary(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("subject", name="failures_pk"),
    )
    op.create_table(
        "hand_changes",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("destroyed", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("person", name="hand_changes_pk"),
    )
    op.create_index("hand_changes_changed_ix", "hand_changes", ["changed"])
    op.create_table(
        "holds",
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("person", sa.Text()),
        sa.Column("note", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="holds_pk"),
    )
    op.create_table(
        "holidays",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("day", name="holidays_pk"),
    )
    op.create_table(
        "model",
        sa.Column("stamp", SERIAL, autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("fitted_on", sa.JSON(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stamp", name="model_pk"),
    )
    op.create_table(
        "notices",
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("version", name="notices_pk"),
    )
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hours", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="schedules_pk"),
    )
    op.create_table(
        "site",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("wrapped_key", sa.LargeBinary(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("lockdown", sa.Boolean(), nullable=False),
        sa.Column("scrub_due", sa.Boolean(), nullable=False),
        sa.Column("trusted_time", sa.BigInteger(), nullable=False),
        sa.Column("steady_seconds", sa.Double(), nullable=False),
        sa.Column("lease_holder", sa.Text()),
        sa.Column("lease_until", sa.BigInteger()),
        sa.Column("chains_signature", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="site_pk"),
    )
    op.create_table(
        "staff",
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("login", name="staff_pk"),
    )
    op.create_table(
        "state",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="state_pk"),
    )
    op.create_table(
        "tombstones",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("erased", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("person", name="tombstones_pk"),
    )
    op.create_table(
        "access_groups",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("doors", sa.JSON(none_as_null=True)),
        sa.Column("schedule", sa.Text()),
        sa.ForeignKeyConstraint(["schedule"], ["schedules.name"], name="access_groups_schedule_fk"),
        sa.PrimaryKeyConstraint("name", name="access_groups_pk"),
    )
    op.create_table(
        "people",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_id", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("visitor", sa.Boolean(), nullable=False),
        sa.Column("valid_from", sa.BigInteger()),
        sa.Column("valid_until", sa.BigInteger()),
        sa.Column("card", sa.BigInteger()),
        sa.Column("pin_hash", sa.Text()),
        sa.Column("consent_at", sa.BigInteger()),
        sa.Column("consent_version", sa.Text()),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("last_used", sa.BigInteger()),
        sa.ForeignKeyConstraint(["consent_version"], ["notices.version"], name="people_consent_version_fk"),
        sa.PrimaryKeyConstraint("key", name="people_pk"),
        sa.UniqueConstraint("card", name="people_card_uq"),
        sa.UniqueConstraint("folded_id", name="people_folded_id_uq"),
    )
    op.create_index("people_folded_name_ix", "people", ["folded_name", "folded_id"])
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.LargeBinary(), nullable=False),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("started", sa.BigInteger(), nullable=False),
        sa.Column("seen", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["login"], ["staff.login"], name="sessions_login_fk"),
        sa.PrimaryKeyConstraint("token_hash", name="sessions_pk"),
    )
    op.create_table(
        "memberships",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["group_name"], ["access_groups.name"], name="memberships_group_name_fk"),
        sa.ForeignKeyConstraint(["person"], ["people.key"], name="memberships_person_fk"),
        sa.PrimaryKeyConstraint("person", "group_name", name="memberships_pk"),
    )
    op.create_index("memberships_group_name_ix", "memberships", ["group_name"])
    op.create_table(
        "scans",
        sa.Column("id", SERIAL, autoincrement=False, nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("pipeline", sa.Integer(), nullable=False),
        sa.Column("template", sa.LargeBinary(), nullable=False),
        sa.Column("scan", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person"], ["people.key"], name="scans_person_fk"),
        sa.PrimaryKeyConstraint("id", name="scans_pk"),
    )
    op.create_index("scans_person_ix", "scans", ["person", "side"])
    op.create_index("scans_pipeline_ix", "scans", ["pipeline"])
