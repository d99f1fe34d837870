"""Tokens, by which other programs use the API. Only a keyed hash of each is kept."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from enrollment.db.schema import tokens
from enrollment.db.store import Store, Transaction
from enrollment.errors import NotFound, Refused, Unavailable
from enrollment.log.catalogue import Action
from enrollment.people.actor import Actor, Role
from enrollment.text import MAX_ID_LENGTH, fold

NAME = re.compile(rf"[a-z0-9][a-z0-9._-]{{0,{MAX_ID_LENGTH - 1}}}")
PREFIX = "hk_"  # so that a scanner for leaked secrets can know one
SECRET_BYTES = 32  # beyond guessing, so a fast hash will do
USE_STEP = timedelta(hours=1)  # so that not every request writes to the disk


@dataclass(frozen=True)
class Token:
    name: str
    role: str
    created: datetime
    last_used: datetime | None


def every(store: Store) -> list[Token]:
    query = select(tokens.c.name, tokens.c.role, tokens.c.created, tokens.c.last_used).order_by("name")
    with store.reading() as tx:
        return [Token(*row) for row in tx.db.execute(query)]


def add(store: Store, actor: Actor, name: str, role: Role) -> str:
    """The secret, which cannot be had again."""
    actor.require(Role.ADMIN)
    if not NAME.fullmatch(name := fold(name)):
        raise Refused(f"A token's name is up to {MAX_ID_LENGTH} letters, digits, dots and dashes, like 'hr'.")
    secret = PREFIX + secrets.token_hex(SECRET_BYTES)
    with store.writing(actor) as tx:
        if tx.db.scalar(select(tokens.c.name).where(tokens.c.name == name)):
            raise Refused(f"There is a token {name!r} already. Revoke it, or choose another name.")
        tx.db.execute(tokens.insert().values(name=name, role=role, hash=_hash(tx, secret), created=tx.now))
        tx.log(Action.TOKEN_ADDED, detail=role, note=name)
    return secret


def revoke(store: Store, actor: Actor, name: str) -> None:
    actor.require(Role.ADMIN)
    with store.writing(actor) as tx:
        if not tx.db.execute(tokens.delete().where(tokens.c.name == fold(name))).rowcount:
            raise NotFound(f"There is no token {name!r}.")
        tx.log(Action.TOKEN_REVOKED, note=fold(name))


def bearer(store: Store, secret: str) -> Actor | None:
    """Who acts with this secret. No login can hold a colon, so the log cannot take one for the other."""
    with store.reading() as tx:
        this = tokens.c.hash == _hash(tx, secret)
        row = tx.db.execute(select(tokens).where(this)).first()
    if not row:
        return None
    if not row.last_used or abs(tx.now - row.last_used) > USE_STEP:
        with suppress(Unavailable), store.writing() as tx:  # a full disk must not stop a program from reading
            tx.db.execute(tokens.update().where(this).values(last_used=tx.now))
    return Actor(f"token:{row.name}", row.role)


def _hash(tx: Transaction, secret: str) -> bytes:
    return tx.data_key.sign("token", secret)
