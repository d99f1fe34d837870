"""A growing delay after repeated failures on one typed ID or one staff login, whether or not it exists."""

from datetime import timedelta

from sqlalchemy import select

from enrollment.db.schema import failures
from enrollment.db.store import Store, Transaction
from enrollment.log.actions import Action
from enrollment.people import people
from enrollment.text import fold

FREE_ATTEMPTS = 3
FIRST_DELAY_SECONDS = 5.0
LONGEST_DELAY_SECONDS = 3600.0  # 24 guesses a day at a million PINs
FORGOTTEN_AFTER = timedelta(days=7)


def delay(attempts: int) -> float:
    if attempts < FREE_ATTEMPTS:
        return 0.0
    return min(FIRST_DELAY_SECONDS * 2.0 ** min(attempts - FREE_ATTEMPTS, 20), LONGEST_DELAY_SECONDS)


def wait(store: Store, id: str) -> float:
    """Seconds until this ID may be tried again."""
    with store.writing() as tx:
        return seconds_left(tx, subject(tx, "id", id))


def fail(store: Store, id: str) -> None:
    with store.writing() as tx:
        count_failure(tx, subject(tx, "id", id))


def succeed(store: Store, id: str) -> None:
    with store.writing() as tx:
        forget(tx, subject(tx, "id", id))


def clear(store: Store, actor: str, id: str) -> None:
    with store.writing(actor) as tx:
        forget(tx, subject(tx, "id", id))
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


def count_failure(tx: Transaction, subject: bytes) -> None:
    again = failures.update().where(failures.c.subject == subject)
    if not tx.db.execute(again.values(attempts=failures.c.attempts + 1, latest=tx.now)).rowcount:
        tx.db.execute(failures.insert().values(subject=subject, attempts=1, latest=tx.now))


def forget(tx: Transaction, subject: bytes) -> None:
    tx.db.execute(failures.delete().where(failures.c.subject == subject))
