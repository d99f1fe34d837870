"""How an order travels through the database to a door elsewhere.

An order is sealed with the site's key, so write access to the database is not enough to make or alter one.
Nor can it be saved up: its time is under the seal, and it quotes the ticket from the door's latest report.
The door honours each of its tickets for a few seconds, by its own stopwatch, and each order once.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Row, select

from enrollment.access import doors
from enrollment.access.orders import Order, Receipt
from enrollment.db import schema
from enrollment.db.schema import microseconds, orders
from enrollment.db.shared_time import shared_time
from enrollment.db.store import Store, Transaction
from enrollment.errors import Damaged
from enrollment.log.catalogue import Action, Kind, Reason
from enrollment.text import fold

ORDER_SECONDS = 2.0  # any later, and the door might open behind someone who has given up
ABANDONED_AFTER = timedelta(minutes=1)  # by a sender that died while it waited
TICKETED_ORDER = TypeAdapter(tuple[str, Order])
RECEIPT = TypeAdapter(Receipt)
EXPIRED = Receipt(False, reason=Reason.TOO_SLOW)


@dataclass(frozen=True)
class Sent:
    id: str
    door: str


def send(store: Store, door: str, order: Order) -> Sent:
    """Log the order, and leave it for the door. Follow with `receipt`, and with `withdraw` if none comes."""
    sent = Sent(secrets.token_hex(8), doors.get(store, door).name)
    with store.writing(order.actor, about=sent.door) as tx:
        now = shared_time(tx)
        tx.db.execute(orders.delete().where(orders.c.sent < now - ABANDONED_AFTER))
        ticket = tx.db.scalar(select(schema.doors.c.ticket).where(doors.named(door)))
        ticketed = TICKETED_ORDER.dump_json((ticket or "", order))
        sealed = tx.data_key.seal(ticketed, "order", fold(door), sent.id, microseconds(now))
        tx.db.execute(orders.insert().values(id=sent.id, door=fold(door), sent=now, sealed=sealed))
        tx.log(Action.ORDER_SENT, detail=order.verb, note=order.note)
    return sent


def receipt(store: Store, sent: Sent) -> Receipt | None:
    with store.reading() as tx:
        sealed = tx.db.scalar(select(orders.c.receipt).where(orders.c.id == sent.id))
        return RECEIPT.validate_json(tx.data_key.unseal(sealed, "receipt", sent.id)) if sealed else None


def withdraw(store: Store, sent: Sent) -> bool:
    """False if the door has taken the order meanwhile. Otherwise it will never be obeyed."""
    untaken = (orders.c.id == sent.id) & orders.c.sealed.is_not(None)
    with store.writing(about=sent.door) as tx:
        if withdrawn := bool(tx.db.execute(orders.delete().where(untaken)).rowcount):
            tx.log(Kind.ORDER_EXPIRED)
        return withdrawn


def take(store: Store, is_fresh: Callable[[str, str], bool]) -> dict[str, Order]:
    """The genuine orders for `store.door`, by ID. `is_fresh` is asked about each one's ticket and ID."""
    waiting = (orders.c.door == fold(store.door)) & orders.c.sealed.is_not(None)
    with store.reading() as tx:
        if not tx.db.scalar(select(orders.c.id).where(waiting).limit(1)):
            return {}
    taken = {}
    with store.writing() as tx:
        for row in tx.db.execute(select(orders).where(waiting).order_by(orders.c.sent)).all():
            ticket, order = _unseal(tx, row)
            if order and is_fresh(ticket, row.id) and row.sent >= _oldest_alive(tx):
                taken[row.id] = order
            else:
                tx.log(Kind.ORDER_EXPIRED if order else Kind.ORDER_FORGED)
                _answer(tx, row.id, EXPIRED)
        tx.db.execute(orders.update().where(waiting).values(sealed=None))
    return taken


def answer(store: Store, id: str, receipt: Receipt) -> None:
    with store.writing() as tx:
        _answer(tx, id, receipt)


def wipe_expired(tx: Transaction) -> None:
    """For an erasure: an order that neither its door nor its sender cleared away holds a typed reason."""
    expired = orders.c.sealed.is_not(None) & (orders.c.sent < _oldest_alive(tx))
    for id in tx.db.scalars(orders.update().where(expired).values(sealed=None).returning(orders.c.id)).all():
        _answer(tx, id, EXPIRED)


def _oldest_alive(tx: Transaction) -> datetime:
    return shared_time(tx) - timedelta(seconds=ORDER_SECONDS)


def _answer(tx: Transaction, id: str, receipt: Receipt) -> None:
    sealed = tx.data_key.seal(RECEIPT.dump_json(receipt), "receipt", id)
    tx.db.execute(orders.update().where(orders.c.id == id).values(receipt=sealed))


def _unseal(tx: Transaction, row: Row[Any]) -> tuple[str, Order | None]:
    with suppress(Damaged):
        ticketed = tx.data_key.unseal(row.sealed, "order", row.door, row.id, microseconds(row.sent))
        return TICKETED_ORDER.validate_json(ticketed)
    return "", None
