"""Destroying hands and events once their time is up."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile

from sqlalchemy import ColumnElement, exists, func, select

from enrollment.access import clock
from enrollment.access.clock import EARLIEST
from enrollment.biometrics import hands
from enrollment.db.schema import chains, events, failures, holds, people, scans
from enrollment.db.store import Store, Transaction, scrub
from enrollment.db.turns import in_turns
from enrollment.log import alarms, audit
from enrollment.log.catalogue import Action, Reason
from enrollment.log.changes import Change
from enrollment.people.throttle import FORGOTTEN_AFTER
from enrollment.privacy import periods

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
    """Safe to run at any time, and on every door at once. `policy` is what this door asks for."""
    policy = Policy(**periods.agree(store, asdict(policy)))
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
    for key in in_turns(keys):
        with store.writing(ACTOR) as tx:
            if tx.db.scalar(due.where(people.c.key == key)):  # still, now that we hold the lock
                hands.destroy(tx, key)
                tx.log(Action.HANDS_DESTROYED, person=key, reason=Reason.RETENTION_OVER)
                destroyed += 1
    return destroyed


def _hands_are_due(policy: Policy, now: datetime) -> ColumnElement[bool]:
    lapsed = now - timedelta(days=policy.hand_days_after_validity)
    stale = now - timedelta(days=policy.hand_days_unused)
    # The full period also follows the typing of the date, which may be a slip, and a new enrolment.
    set_long_ago = people.c.until_set.is_(None) | (people.c.until_set < lapsed)
    expired = (people.c.valid_until < lapsed) & set_long_ago & (people.c.consent_at < lapsed)
    unused = (people.c.consent_at < stale) & (func.coalesce(people.c.last_used, people.c.consent_at) < stale)
    enrolled = exists().where(scans.c.person == people.c.key)
    return (expired | unused) & enrolled & ~exists().where(holds.c.person == people.c.key)


def _expire_events(store: Store, policy: Policy, now: datetime) -> int:
    cutoff = now - timedelta(days=policy.event_days)
    with store.reading() as tx:
        runs = _expired_runs(tx, cutoff, now)
        held = _held_periods(tx)
    removed = 0
    for expired in in_turns(runs):
        with store.writing(ACTOR) as tx:
            if _held_periods(tx) != held:
                break
            if audit.replace_with_checkpoint(tx, **vars(expired)):
                removed += expired.last - expired.first + 1
    if removed:
        with store.writing(ACTOR) as tx:
            alarms.expire(tx, cutoff)
            change = Change(None, {"kept_since": cutoff.replace(microsecond=0)}).encode()
            tx.log(
                Action.EVENTS_EXPIRED, detail=f"{removed} older than {policy.event_days} days", change=change
            )
    return removed


def _expired_runs(tx: Transaction, cutoff: datetime, now: datetime) -> list[Run]:
    """An altered event stays, as evidence."""
    held, horizon = _held_periods(tx), _horizon(tx, cutoff, now)
    runs: list[Run] = []
    for head in tx.db.execute(select(chains)).all():
        latest = EARLIEST  # what an event's place says of its time, should the clock have been slow
        for step in takewhile(lambda step: step.event.id <= horizon, audit.Walk(tx, head)):
            door, sequence, time = step.event.door, step.event.sequence, step.event.time
            if not step.authentic or cutoff <= time <= now:
                continue
            latest = max(latest, time) if time < cutoff else latest
            if any(since <= moment < until for since, until in held for moment in (time, latest)):
                continue
            single = Run(door, sequence, sequence, step.event.signature)
            if runs and (runs[-1].door, runs[-1].last) == (door, sequence - 1) and sequence % LONGEST_RUN:
                runs[-1] = replace(single, first=runs[-1].first)
            else:
                runs.append(single)
    return runs


def _horizon(tx: Transaction, cutoff: datetime, now: datetime) -> int:
    """The id of the last event that is old both by its date and by its place in the log.

    An event is no older than any that was logged before it, at whichever door. So one from a slow clock, or
    with an impossible date, goes only once a later one has expired.
    """
    recent = select(events.c.id).where(events.c.time.between(cutoff, now)).order_by(events.c.id)
    old = select(events.c.id).where(events.c.time >= EARLIEST, events.c.time < cutoff)
    if first_recent := tx.db.scalar(recent.limit(1)):
        old = old.where(events.c.id < first_recent)
    return tx.db.scalar(old.order_by(events.c.time.desc(), events.c.id.desc()).limit(1)) or 0


def _held_periods(tx: Transaction) -> set[tuple[datetime, datetime]]:
    return {(since, until) for since, until in tx.db.execute(select(holds.c.since, holds.c.until))}
