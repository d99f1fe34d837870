"""The log in the order in which it was written, for a program that must see each event once.

The order of time would not do: a door that was cut off delivers its events late.
"""

from sqlalchemy import func, select

from enrollment.db.schema import events
from enrollment.db.store import Store, Transaction
from enrollment.errors import Conflict
from enrollment.log.events import LoggedEvent, with_ids

START = "0"
# An event's id, and the start of its signature: after a restore, another event may get the same id.
CURSOR = r"^[0-9]{1,18}(-[0-9a-f]{8})?$"


def after(store: Store, cursor: str, limit: int) -> tuple[list[LoggedEvent], str]:
    """The next events, and the cursor to come back with."""
    number, _, mark = cursor.partition("-")
    with store.reading() as tx:
        newest = tx.db.scalar(select(func.max(events.c.id))) or 0
        if int(number) > newest or (mark and _mark(tx, int(number)) not in (mark, None)):
            raise Conflict("That cursor is not of this log, which may have been restored. Start without one.")
        later = select(events.c.id).where(events.c.id > int(number)).order_by(events.c.id)
        if not (ids := tx.db.scalars(later.limit(limit)).all()):
            return [], cursor
        found = with_ids(tx, ids)
        return [found[id] for id in ids], f"{ids[-1]}-{_mark(tx, ids[-1])}"


def _mark(tx: Transaction, id: int) -> str | None:
    """None once retention has removed the event."""
    signature: bytes | None = tx.db.scalar(select(events.c.signature).where(events.c.id == id))
    return signature.hex()[:8] if signature else None
