"""The fitted model, which all doors share, and the lease that lets one of them refit it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from enrollment.db.schema import hand_changes, model, scans, site
from enrollment.db.store import Store
from enrollment.errors import Conflict


@dataclass(frozen=True)
class StoredModel:
    data: bytes
    fitted_on: frozenset[str]
    revision: int  # of the roster that it was fitted on
    stamp: int  # differs for each model saved


def load(store: Store) -> StoredModel | None:
    with store.reading() as tx:
        row = tx.db.execute(select(model)).first()
    if row is None:
        return None
    data = tx.data_key.unseal(row.data, "model", row.revision, *row.fitted_on)
    return StoredModel(data, frozenset(row.fitted_on), row.revision, row.stamp)


def save(store: Store, data: bytes, fitted_on: Collection[str], revision: int) -> int:
    """Replace the model, unless it derives from a hand that was destroyed since `revision`."""
    owners = sorted(set(fitted_on))
    with store.writing() as tx:
        enrolled = set(tx.db.scalars(select(scans.c.person).distinct()))
        destroyed = tx.db.scalars(select(hand_changes.c.person).where(hand_changes.c.destroyed > revision))
        if not enrolled.difference(destroyed).issuperset(owners):
            raise Conflict("Someone's hands were destroyed while the model was being fitted. Fit it again.")
        stamp = tx.next_revision()
        sealed = tx.data_key.seal(data, "model", revision, *owners)
        tx.db.execute(model.delete())
        tx.db.execute(model.insert().values(stamp=stamp, revision=revision, fitted_on=owners, data=sealed))
    return stamp


def take_lease(store: Store, holder: str, seconds: float) -> bool:
    """Take or renew the right to refit. It lapses by itself, so a door that dies does not keep it."""
    term = timedelta(seconds=seconds)
    with store.writing() as tx:
        current, until = tx.db.execute(select(site.c.lease_holder, site.c.lease_until)).one()
        # A lease that ends far ahead was taken by a wrong clock.
        if current not in (None, holder) and tx.now < until <= tx.now + term + timedelta(hours=1):
            return False
        tx.db.execute(site.update().values(lease_holder=holder, lease_until=tx.now + term))
    return True


def release_lease(store: Store, holder: str) -> None:
    with store.writing() as tx:
        tx.db.execute(site.update().where(site.c.lease_holder == holder).values(lease_holder=None))
