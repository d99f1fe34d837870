"""The lockdown, which all doors of a site share."""

from sqlalchemy import select

from enrollment.db.schema import site
from enrollment.db.store import Store
from enrollment.log import events
from enrollment.log.catalogue import Action


def is_on(store: Store) -> bool:
    with store.reading() as tx:
        return bool(tx.db.scalar(select(site.c.lockdown)))


def latest_order(store: Store) -> list[int]:
    """Tells one lockdown from the next."""
    return [event.id for event in events.page(store, events.Filter(kinds=[Action.LOCKDOWN_ON]), limit=1)]


def switch(store: Store, actor: str, on: bool) -> None:
    with store.writing(actor) as tx:
        tx.db.execute(site.update().values(lockdown=on))
        tx.next_revision()
        tx.log(Action.LOCKDOWN_ON if on else Action.LOCKDOWN_OFF)
