"""Whether to believe this computer's clock.

The site remembers the latest time that it believed. A clock behind that is wrong. A clock far ahead of it
has jumped, or the site was switched off, and nothing here can tell which. So a gap has to be earned: the
longer it is, the longer the clock must run before it is believed.

The log is evidence too, at once. A clock behind this door's own latest event is wrong, and validity that had
ended by any door's latest event stays ended. Another door's event does no more than that, or one fast clock
would shut the whole site.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import bindparam, func, select

from enrollment.db.schema import chains, site
from enrollment.db.store import Store, Transaction
from enrollment.errors import Refused
from enrollment.log.catalogue import Action

EARLIEST = datetime(2025, 1, 1, tzinfo=UTC)  # before the first release, so only an unset clock is earlier
TOLERANCE = timedelta(minutes=10)  # for time service corrections, and between the doors of one site
# A weekend's gap is earned in 6 hours of running. A jump of three years would take over three months.
GAP_PER_RUNNING_SECOND = timedelta(seconds=10)

EVIDENCE = select(
    site.c.trusted_time,
    select(chains.c.latest).where(chains.c.door == bindparam("door")).scalar_subquery(),
    select(func.max(chains.c.latest)).scalar_subquery(),
)


@dataclass(frozen=True)
class ClockState:
    now: datetime
    trusted: datetime
    logged_here: datetime | None = None  # the latest time in this door's log
    logged_anywhere: datetime | None = None

    @property
    def reached(self) -> datetime:
        """A time that is known to have come already."""
        return max(self.trusted, self.logged_here or self.trusted)

    @property
    def latest(self) -> datetime:
        """The latest that it may be now. What ends by then has ended."""
        return max(self.now, self.logged_anywhere or self.now)

    @property
    def behind(self) -> bool:
        return self.now < max(self.reached - TOLERANCE, EARLIEST)

    @property
    def ahead(self) -> bool:
        return not self.behind and self.now > self.trusted + TOLERANCE

    @property
    def problem(self) -> str | None:
        reads = f"The clock reads {self.now:%Y-%m-%d %H:%M} UTC"
        mend = "Set the clock or, if it is right, run `hand-kiosk clock --confirm`."
        if self.now < EARLIEST:
            return f"{reads}, so it was never set. Set it, and fit a clock battery."
        if self.behind:
            return f"{reads}, but it was already {self.reached:%Y-%m-%d %H:%M}. {mend}"
        if self.latest > self.now + TOLERANCE:
            return (
                f"{reads}, but another door has logged {self.latest:%Y-%m-%d %H:%M}, so validity that ends "
                "by then counts as ended. Set both clocks right, then run `hand-kiosk clock --confirm`."
            )
        if self.ahead:
            return f"{reads}, and was last checked at {self.trusted:%Y-%m-%d %H:%M}; retention waits. {mend}"
        return None


def check(store: Store) -> ClockState:
    with store.reading() as tx:
        return state(tx)


def tick(store: Store, elapsed: float) -> ClockState:
    """Call about once a minute, with the monotonic seconds since the last call."""
    with store.writing() as tx:
        trusted, steady = tx.db.execute(select(site.c.trusted_time, site.c.steady_seconds)).one()
        steady += elapsed
        if tx.now - trusted > TOLERANCE + steady * GAP_PER_RUNNING_SECOND:
            tx.db.execute(site.update().values(steady_seconds=steady))
        elif tx.now >= trusted:
            _believe(tx)
        return state(tx)


def confirm(store: Store, actor: str) -> None:
    """Somebody has checked the clock against the real time."""
    with store.writing(actor) as tx:
        if tx.now < EARLIEST:
            raise Refused(state(tx).problem)
        _believe(tx)
        tx.db.execute(chains.update().where(chains.c.latest > tx.now).values(latest=tx.now))
        tx.next_revision()
        tx.log(Action.CLOCK_CONFIRMED)


def state(tx: Transaction) -> ClockState:
    return ClockState(tx.now, *tx.db.execute(EVIDENCE, {"door": tx.door}).one())


def stamp(tx: Transaction) -> datetime:
    """Now, as the start of a retention period, which a slow clock must not shorten."""
    return max(tx.now, state(tx).trusted)


def _believe(tx: Transaction) -> None:
    tx.db.execute(site.update().values(trusted_time=tx.now, steady_seconds=0))
