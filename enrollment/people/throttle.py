"""Slowing guesses: at one typed ID or staff login, whether or not it exists, and at one door's keypad."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from enrollment.db.schema import failures
from enrollment.db.store import Store, Transaction
from enrollment.log.catalogue import Action
from enrollment.people import people
from enrollment.text import fold

# An ID's PINs and hands are counted apart. Else a print of the hand would wipe out the guesses at the PIN.
PIN, HAND = "id", "hand"

FREE_ATTEMPTS = 3  # for honest slips
FIRST_DELAY_SECONDS = 5.0  # it doubles with each further failure
LONGEST_DELAY_SECONDS = 3600.0  # 24 guesses a day at a million PINs
FORGOTTEN_AFTER = timedelta(days=7)  # long enough that waiting it out gains a guesser nothing
SUSPICIOUS_ATTEMPTS = 6  # in a row on one ID; a slip of the finger is mended sooner

# One PIN tried on many IDs meets no ID's delay, so a keypad has an allowance of wrong PINs. A right PIN earns
# none of it back, or any member could guess without end.
KEYPAD_ALLOWANCE = 10
KEYPAD_FORGIVES_ONE_IN = timedelta(minutes=2)  # 720 guesses a day; more than a busy door's slips


class Count(NamedTuple):
    subject: bytes
    attempts: int
    latest: datetime


@dataclass(frozen=True)
class Guess:
    """A PIN that is about to be checked."""

    id_wait: float = 0.0  # seconds; with either wait, the guess was not counted and must not be checked
    keypad_wait: float = 0.0
    suspicious: bool = False  # if this one is wrong too, somebody is probably guessing


def delay(attempts: int) -> float:
    if attempts < FREE_ATTEMPTS:
        return 0.0
    return min(FIRST_DELAY_SECONDS * 2.0 ** min(attempts - FREE_ATTEMPTS, 20), LONGEST_DELAY_SECONDS)


def wait(store: Store, id: str, realms: Sequence[str] = (PIN, HAND)) -> float:
    """Seconds until this ID may be tried again."""
    with store.reading() as tx:  # as a rule there is nothing to wait for, not even the write lock
        counted = [it for realm in realms if _count(tx, it := subject(tx, realm, id))]
    if not counted:
        return 0.0
    with store.writing() as tx:
        return max(seconds_left(tx, it) for it in counted)


def fail(store: Store, id: str) -> None:
    """The hand that followed this ID was not its owner's."""
    with store.writing() as tx:
        count_failure(tx, subject(tx, HAND, id))


def succeed(store: Store, id: str) -> None:
    with store.writing() as tx:
        forget(tx, subject(tx, HAND, id))


def begin_guess(store: Store, id: str) -> Guess:
    """Count a PIN as wrong before it is checked, so that a guess which cannot be counted gets no answer."""
    with store.writing() as tx:
        theirs, keypad = subject(tx, PIN, id), subject(tx, "keypad", store.door)
        early = Guess(seconds_left(tx, theirs), _keypad_wait(_keypad_debt(tx, keypad)))
        if early.id_wait or early.keypad_wait:
            return early
        attempts, debt = count_failure(tx, theirs), _keypad_debt(tx, keypad, +1)
        return Guess(suspicious=attempts >= SUSPICIOUS_ATTEMPTS or _keypad_wait(debt) > 0)


def guessed_right(store: Store, id: str) -> None:
    """Forget the ID's failures, and give the keypad back this one guess."""
    with store.writing() as tx:
        forget(tx, subject(tx, PIN, id))
        _keypad_debt(tx, subject(tx, "keypad", store.door), -1)


def clear(store: Store, actor: str, id: str) -> None:
    with store.writing(actor) as tx:
        forget_id(tx, id)
        person = people.with_id(tx, id)
        tx.log(Action.DELAY_CLEARED, person=person and person.key)


# The rest works within a transaction, for the other modules of the store.


def subject(tx: Transaction, realm: str, typed: str) -> bytes:
    """People type PINs and passwords into the wrong box, so what was typed is never stored."""
    return tx.data_key.sign("failure", realm, fold(typed))


def seconds_left(tx: Transaction, subject: bytes) -> float:
    theirs = failures.c.subject == subject
    # If the clock was set back, the delay starts again; it must not last until the clock has caught up.
    tx.db.execute(failures.update().where(theirs, failures.c.latest > tx.now).values(latest=tx.now))
    row = tx.db.execute(select(failures).where(theirs)).first()
    return max(0.0, delay(row.attempts) - float((tx.now - row.latest).total_seconds())) if row else 0.0


def count_failure(tx: Transaction, subject: bytes) -> int:
    """Returns how many there have been in a row."""
    before = _count(tx, subject)
    attempts = before.attempts + 1 if before else 1
    _put(tx, Count(subject, attempts, tx.now))
    return attempts


def forget(tx: Transaction, subject: bytes) -> None:
    tx.db.execute(failures.delete().where(failures.c.subject == subject))


def forget_id(tx: Transaction, id: str) -> None:
    for realm in (PIN, HAND):
        forget(tx, subject(tx, realm, id))


def counts(tx: Transaction) -> frozenset[Count]:
    return frozenset(Count(*row) for row in tx.db.execute(select(failures)))


def merge(tx: Transaction, others: Iterable[Count]) -> None:
    """Take in what was counted elsewhere. The stricter count stands, so merging twice does no harm."""
    for other in others:
        ours = _count(tx, other.subject) or other
        _put(tx, Count(other.subject, max(ours.attempts, other.attempts), max(ours.latest, other.latest)))


def _count(tx: Transaction, subject: bytes) -> Count | None:
    row = tx.db.execute(select(failures).where(failures.c.subject == subject)).first()
    return Count(*row) if row else None


def _put(tx: Transaction, count: Count) -> None:
    forget(tx, count.subject)
    tx.db.execute(failures.insert().values(count._asdict()))


def _keypad_debt(tx: Transaction, keypad: bytes, guesses: int = 0) -> timedelta:
    """How long until a keypad's wrong PINs are all forgiven, after adding these. Its row holds that time."""
    count = _count(tx, keypad)
    debt = max(timedelta(), count.latest - tx.now if count else timedelta())
    # The limit is for a clock that was set back: the wait must not last until it has caught up.
    owed = min(debt + guesses * KEYPAD_FORGIVES_ONE_IN, KEYPAD_ALLOWANCE * KEYPAD_FORGIVES_ONE_IN)
    if owed != debt:
        _put(tx, Count(keypad, 0, tx.now + owed))
    return owed


def _keypad_wait(debt: timedelta) -> float:
    return max(0.0, (debt - (KEYPAD_ALLOWANCE - 1) * KEYPAD_FORGIVES_ONE_IN).total_seconds())
