"""Staff accounts and their sessions at the desk."""

import math
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select

from enrollment.access.clock import TOLERANCE
from enrollment.crypto import passwords
from enrollment.db.schema import sessions, staff
from enrollment.db.store import Store, Transaction
from enrollment.errors import NotFound, Refused
from enrollment.log.catalogue import Action
from enrollment.people import throttle
from enrollment.people.actor import Role
from enrollment.text import MAX_ID_LENGTH, checked, fold

MIN_PASSWORD_LENGTH = 10  # with the login's delay, out of reach of guessing; no rules on characters
MAX_PASSWORD_LENGTH = 1000  # bounds the work that an unknown sender can ask for
SESSION_BYTES = 32  # of the cookie, which nothing throttles: it must be beyond guessing
SESSION_IDLE = timedelta(minutes=30)  # a desk that was walked away from
SESSION_LIFETIME = timedelta(hours=24)  # a stolen cookie dies, however busy it is kept
ACTIVITY_STEP = timedelta(seconds=20)  # so that not every request writes to the disk


@dataclass(frozen=True)
class Staff:
    login: str
    role: str

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN


def everyone(store: Store) -> list[Staff]:
    with store.reading() as tx:
        return [Staff(*row) for row in tx.db.execute(select(staff.c.login, staff.c.role).order_by("login"))]


def add(store: Store, actor: str, login: str, password: str, role: str = Role.STAFF) -> Staff:
    """The first account is an admin, whatever role is asked for."""
    login = fold(checked(login, "login", MAX_ID_LENGTH))
    if ":" in login:  # as in "cli:root", the actor of a command
        raise Refused("A login cannot hold a colon.")
    if role not in list(Role):
        raise Refused(f"A role is one of: {', '.join(Role)}.")
    with store.writing(actor) as tx:
        if _role(tx, login):
            raise Refused(f"The login {login!r} is already in use.")
        role = role if _admins(tx) else Role.ADMIN
        tx.db.execute(staff.insert().values(login=login, role=role, password_hash=_hash(tx, login, password)))
        tx.log(Action.STAFF_ADDED, detail=role, note=login)
    return Staff(login, role)


def reset(store: Store, actor: str, login: str, password: str) -> None:
    """Set a new password, end the account's sessions, and lift its delay."""
    with store.writing(actor) as tx:
        login = _require(tx, login)
        hashed = _hash(tx, login, password)
        tx.db.execute(staff.update().where(staff.c.login == login).values(password_hash=hashed))
        tx.db.execute(sessions.delete().where(sessions.c.login == login))
        throttle.forget(tx, throttle.subject(tx, "login", login))
        tx.log(Action.STAFF_RESET, note=login)


def remove(store: Store, actor: str, login: str) -> None:
    with store.writing(actor) as tx:
        login = _require(tx, login)
        if _admins(tx) == [login]:
            raise Refused(f"{login!r} is the last admin. Add another first.")
        tx.db.execute(sessions.delete().where(sessions.c.login == login))
        tx.db.execute(staff.delete().where(staff.c.login == login))
        tx.log(Action.STAFF_REMOVED, note=login)


def log_in(store: Store, login: str, password: str) -> str:
    """The token of a new session."""
    login = fold(login)
    current_hash = select(staff.c.password_hash).where(staff.c.login == login)
    # Counted before it is checked, so that guesses sent side by side do not all slip in before the delay.
    with store.writing() as tx:
        subject = throttle.subject(tx, "login", login)
        if not (wait := throttle.seconds_left(tx, subject)):
            throttle.count_failure(tx, subject)
        stored = tx.db.scalar(current_hash)
    if wait:
        raise Refused(f"Too many failed attempts. Try again in {math.ceil(wait)} seconds.")
    right = passwords.matches(tx.data_key, login, password, stored)  # slow, so no door waits for it
    with store.writing(login if stored else None) as tx:
        if right and tx.db.scalar(current_hash) == stored:
            token = secrets.token_urlsafe(SESSION_BYTES)
            throttle.forget(tx, subject)
            tx.db.execute(sessions.delete().where(sessions.c.started < tx.now - SESSION_LIFETIME))
            tx.db.execute(
                sessions.insert().values(
                    token_hash=_token(tx, token), login=login, started=tx.now, seen=tx.now
                )
            )
            tx.log(Action.LOGGED_IN)
            return token
        tx.log(Action.LOGIN_FAILED)
    raise Refused("Wrong login or password.")


def session(store: Store, token: str, idle: timedelta = SESSION_IDLE, *, active: bool = True) -> Staff | None:
    """Whose session this is, if it is still good. A page that merely polls is not `active`."""
    with store.reading() as tx:
        this = sessions.c.token_hash == _token(tx, token)
        row = tx.db.execute(select(sessions, staff.c.role).join(staff).where(this)).first()
    if not row or not -TOLERANCE < tx.now - row.seen < idle or tx.now - row.started >= SESSION_LIFETIME:
        return None
    if active and tx.now - row.seen > ACTIVITY_STEP:
        with store.writing() as tx:
            tx.db.execute(sessions.update().where(this).values(seen=tx.now))
    return Staff(row.login, row.role)


def log_out(store: Store, token: str) -> None:
    with store.writing() as tx:
        tx.db.execute(sessions.delete().where(sessions.c.token_hash == _token(tx, token)))


def _token(tx: Transaction, token: str) -> bytes:
    return tx.data_key.sign("session", token)


def _hash(tx: Transaction, login: str, password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise Refused(f"A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters.")
    return passwords.digest(tx.data_key, login, password)


def _role(tx: Transaction, login: str) -> str | None:
    role: str | None = tx.db.scalar(select(staff.c.role).where(staff.c.login == login))
    return role


def _require(tx: Transaction, login: str) -> str:
    if not _role(tx, fold(login)):
        raise NotFound(f"There is no login {login!r}.")
    return fold(login)


def _admins(tx: Transaction) -> list[str]:
    return list(tx.db.scalars(select(staff.c.login).where(staff.c.role == Role.ADMIN)))
