"""Destroying hands and events once their time is up."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select

from enrollment.access import clock
from enrollment.access.clock import EARLIEST
from enrollment.biometrics import hands
from enrollment.db.schema import chains, events, failures, holds, people, scans
from enrollment.db.store import Store, Transaction, scrub
from enrollment.log import audit
from enrollment.log.actions import Action
from enrollment.people.throttle import FORGOTTEN_AFTER

ACTOR = "retention"
LONGEST_RUN = 2000  # events deleted in one transaction, for which a door may have to wait


@dataclass(frozen=True)
class Policy:
    hand_days_after_validity: int = 30
    hand_days_unused: int = 1095
    event_days: int = 730


@dataclass(frozen=True)
class Result:
    hands: int = 0  # people whose hands were destroyed
    events: int = 0
    paused: str | None = None  # why nothing was destroyed


@dataclass(frozen=True)
class Run:
    """Consecutive events of one door."""

    door: str
    first: int
    last: int
    last_signature: bytes


def run(store: Store, policy: Policy) -> Result:
    """Safe to run at any time, and on every door at once."""
    state = clock.check(store)
    if state.problem:
        outcome = Result(paused=state.problem)
    else:
        now = state.now  # read once: the clock may jump while this runs
        outcome = Result(_expire_hands(store, policy, now), _expire_events(store, policy, now))
    scrub(store)
    return outcome


def _expire_hands(store: Store, policy: Policy, now: datetime) -> int:
    with store.writing() as tx:
        tx.db.execute(failures.delete().where(failures.c.latest < now - FORGOTTEN_AFTER))
        # Enrolled under a clock that was never set: their time counts from today.
        undated = (people.c.consent_at < EARLIEST) & (func.coalesce(people.c.last_used, 0) < EARLIEST)
        tx.db.execute(people.update().where(undated).values(last_used=now))
        due = select(people.c.key).where(_hands_are_due(policy, now))
        keys = tx.db.scalars(due).all()
    destroyed = 0
    for key in keys:
        with store.writing(ACTOR) as tx:
            if tx.db.scalar(due.where(people.c.key == key)):  # still, now that we hold the lock
                hands.destroy(tx, key)
                tx.log(Action.HANDS_DESTROYED, person=key, reason="retention period over")
                destroyed += 1
    return destroyed


def _hands_are_due(policy: Policy, now: datetime) -> ColumnElement[bool]:
    lapsed = now - timedelta(days=policy.hand_days_after_validity)
    stale = now - timedelta(days=policy.hand_days_unused)
    # Someone enrolled anew gets the full period, even if staff have yet to extend their validity.
    expired = (people.c.valid_until < lapsed) & (people.c.consent_at < lapsed)
    unused = (people.c.consent_at < stale) & (func.coalesce(people.c.last_used, people.c.consent_at) < stale)
    enrolled = exists().where(scans.c.person == people.c.key)
    return (expired | unused) & enrolled & ~exists().where(holds.c.person == people.c.key)


def _expire_events(store: Store, policy: Policy, now: datetime) -> int:
    with store.reading() as tx:
        runs = _expired_runs(tx, now - timedelta(days=policy.event_days), now)
        held = _held_periods(tx)
    removed = 0
    for expired in runs:
        with store.writing(ACTOR) as tx:
            if _held_periods(tx) != held:
                break
            if audit.replace_with_checkpoint(tx, **vars(expired)):
                removed += expired.last - expired.first + 1
    if removed:
        with store.writing(ACTOR) as tx:
            tx.log(Action.EVENTS_EXPIRED, reason=f"{removed} older than {policy.event_days} days")
    return removed


def _expired_runs(tx: Transaction, cutoff: datetime, now: datetime) -> list[Run]:
    """An event with an impossible date goes once a later one has expired. An altered one stays."""
    held = _held_periods(tx)
    runs: list[Run] = []
    for head in tx.db.execute(select(chains)).all():
        expired = (events.c.door == head.door) & (events.c.time >= EARLIEST) & (events.c.time < cutoff)
        # Ordered by time, this reads from the index on time, not through the door's whole log.
        horizon = max(
            tx.db.scalars(select(events.c.sequence).where(expired).order_by(events.c.time)), default=0
        )
        for step in audit.Walk(tx, head):
            door, sequence, time = step.event.door, step.event.sequence, step.event.time
            if sequence > horizon:
                break
            if not step.authentic or cutoff <= time <= now or any(a <= time < b for a, b in held):
                continue
            single = Run(door, sequence, sequence, step.event.signature)
            if runs and (runs[-1].door, runs[-1].last) == (door, sequence - 1) and sequence % LONGEST_RUN:
                runs[-1] = replace(single, first=runs[-1].first)
            else:
                runs.append(single)
    return runs


def _held_periods(tx: Transaction) -> set[tuple[datetime, datetime]]:
    return {(since, until) for since, until in tx.db.execute(select(holds.c.since, holds.c.until))}
