"""How well enrolled hands have been scoring at the doors, from the log."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select

from enrollment.db import schema
from enrollment.db.schema import events
from enrollment.db.store import Store
from enrollment.log.catalogue import Outcome
from enrollment.people import people
from enrollment.people.people import Person

RECOGNISED = (Outcome.GRANTED, Outcome.REFUSED)  # in both, whose hand it was is not in doubt


@dataclass(frozen=True)
class Scoring:
    person: Person
    mean: float
    attempts: int


def lowest(store: Store, below: float, period: timedelta, limit: int) -> list[Scoring]:
    """Whose mean score, in this last period and since their last enrolment, is below this. Lowest first."""
    mean, roster = func.avg(events.c.score), schema.people
    with store.reading() as tx:
        rows = tx.db.execute(
            select(events.c.person, mean, func.count())
            .join(roster, roster.c.key == events.c.person)
            .where(events.c.kind.in_(RECOGNISED), events.c.score.is_not(None))
            .where(events.c.time > tx.now - period, events.c.time >= roster.c.consent_at)
            .group_by(events.c.person)
            .having(mean < below)
            .order_by(mean)
            .limit(limit)
        ).all()
        found = {it.key: it for it in people.load(tx, roster.c.key.in_([key for key, _, _ in rows]))}
    return [Scoring(found[key], score, attempts) for key, score, attempts in rows]
