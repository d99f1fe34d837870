"""What all doors of a site share besides the roster: the lockdown, and small named values."""

from sqlalchemy import select

from enrollment.actions import Action
from enrollment.schema import site, state
from enrollment.store import Store


def lockdown(store: Store) -> bool:
    with store.reading() as tx:
        return bool(tx.db.scalar(select(site.c.lockdown)))


def set_lockdown(store: Store, actor: str, on: bool) -> None:
    with store.writing(actor) as tx:
        tx.db.execute(site.update().values(lockdown=on))
        tx.next_revision()
        tx.log(Action.LOCKDOWN_ON if on else Action.LOCKDOWN_OFF)


def get(store: Store, name: str) -> bytes | None:
    with store.reading() as tx:
        sealed = tx.db.scalar(select(state.c.value).where(state.c.name == name))
        return None if sealed is None else tx.key.unseal(sealed, "value", name)


def put(store: Store, name: str, value: bytes) -> None:
    """Erasure does not look here, so keep nothing that tells of one person."""
    with store.writing() as tx:
        tx.db.execute(state.delete().where(state.c.name == name))
        tx.db.execute(state.insert().values(name=name, value=tx.key.seal(value, "value", name)))
