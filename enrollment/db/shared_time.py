"""One clock for all the kiosks of a site, whose own may be minutes apart."""

from datetime import UTC, datetime

from sqlalchemy import func, select

from enrollment.db.store import Transaction


def shared_time(tx: Transaction) -> datetime:
    """The database server's. Kiosks that share SQLite are on one computer, and have its clock."""
    if tx.db.dialect.name == "sqlite":
        return tx.now
    now: datetime = tx.db.execute(select(func.clock_timestamp())).scalar_one()
    return now.astimezone(UTC)
