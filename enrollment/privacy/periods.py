"""Retention destroys for the whole site, but is set in each door's file. So the longest period counts."""

from collections.abc import Mapping

from sqlalchemy import select

from enrollment.db.schema import retention_periods
from enrollment.db.store import Store
from enrollment.text import fold


def agree(store: Store, days: Mapping[str, int]) -> dict[str, int]:
    """Record what this door asks for, and return the longest that any door does."""
    with store.writing() as tx:
        tx.db.execute(retention_periods.delete().where(retention_periods.c.door == fold(store.door)))
        tx.db.execute(retention_periods.insert().values(door=fold(store.door), days=dict(days)))
        asked = tx.db.scalars(select(retention_periods.c.days)).all()
    return {period: max(door.get(period, 0) for door in asked) for period in days}


def disagreement(store: Store) -> str | None:
    with store.reading() as tx:
        asked = {row.door: row.days for row in tx.db.execute(select(retention_periods).order_by("door"))}
    own = asked.get(fold(store.door))
    if not (others := [door for door, days in asked.items() if own and days != own]):
        return None
    return (
        f"The [retention] settings here differ from those of {', '.join(map(repr, others))}, so the longest "
        "periods apply. Make them the same, or `hand-kiosk doors forget` a door that is gone."
    )
