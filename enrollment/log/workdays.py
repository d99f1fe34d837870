"""From one person's punches to their working days. Pure. A missing punch is marked, and never guessed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from enum import StrEnum, auto

REPEAT = timedelta(minutes=2)  # someone who missed the door's pulse punches again; it is the same punch
LONGEST_BREAK = timedelta(hours=4)  # a return within this is the same shift, also after midnight


class Mark(StrEnum):
    MISSING_IN = auto()
    MISSING_OUT = auto()
    NO_DIRECTION = auto()  # punched at a station that was given none
    STILL_IN = auto()


@dataclass(frozen=True)
class Punch:
    time: datetime  # in UTC, so that a difference is right across a clock change
    direction: str | None  # "in" or "out"


@dataclass(frozen=True)
class Stay:
    """From a punch in to its punch out. Without the one or the other it has a mark, and no length."""

    start: datetime
    end: datetime
    mark: Mark | None = None


@dataclass(frozen=True)
class Workday:
    day: date  # on which the shift began
    first_in: datetime | None
    last_out: datetime | None
    worked: timedelta | None  # the whole stays, added up; None if there is none
    visits: int
    marks: tuple[Mark, ...]

    @property
    def incomplete(self) -> bool:
        return any(mark is not Mark.STILL_IN for mark in self.marks)


@dataclass(frozen=True)
class PayPeriod:
    """The shifts that begin from `since` and before `until`."""

    since: datetime
    until: datetime
    zone: tzinfo
    longest_shift: timedelta  # a punch out that is later than this does not end the stay: two are missing


def workdays(punches: Iterable[Punch], period: PayPeriod, now: datetime) -> list[Workday]:
    """The punches are in order of time, and reach well beyond the period on both sides."""
    by_day: dict[date, list[Stay]] = defaultdict(list)
    for shift in _shifts(_stays(punches, period.longest_shift, now), period.longest_shift):
        if period.since <= shift[0].start < period.until:
            by_day[shift[0].start.astimezone(period.zone).date()] += shift
    return [_workday(day, stays) for day, stays in by_day.items()]


def _without_repeats(punches: Iterable[Punch]) -> list[Punch]:
    kept: list[Punch] = []
    for punch in punches:
        if not kept or punch.direction != kept[-1].direction or punch.time - kept[-1].time > REPEAT:
            kept.append(punch)
        elif punch.direction == "out":  # the first in counts, and the last out
            kept[-1] = punch
    return kept


def _stays(punches: Iterable[Punch], longest: timedelta, now: datetime) -> list[Stay]:
    stays = []
    entered = None
    for punch in _without_repeats(punches):
        time = punch.time
        if punch.direction is None:
            stays.append(Stay(time, time, Mark.NO_DIRECTION))
            continue
        if entered and (punch.direction == "in" or time - entered > longest):
            stays.append(Stay(entered, entered, Mark.MISSING_OUT))
            entered = None
        if punch.direction == "out":
            stays.append(Stay(entered, time) if entered else Stay(time, time, Mark.MISSING_IN))
        entered = time if punch.direction == "in" else None
    if entered:
        stays.append(Stay(entered, entered, Mark.STILL_IN if now - entered <= longest else Mark.MISSING_OUT))
    return sorted(stays, key=lambda stay: stay.start)


def _shifts(stays: Iterable[Stay], longest: timedelta) -> Iterator[list[Stay]]:
    shift: list[Stay] = []
    for stay in stays:
        if shift and (
            stay.start - max(earlier.end for earlier in shift) > LONGEST_BREAK
            or stay.start - shift[0].start > longest
        ):
            yield shift
            shift = []
        shift.append(stay)
    if shift:
        yield shift


def _workday(day: date, stays: Sequence[Stay]) -> Workday:
    ins = [stay.start for stay in stays if stay.mark in (None, Mark.MISSING_OUT, Mark.STILL_IN)]
    outs = [stay.end for stay in stays if stay.mark in (None, Mark.MISSING_IN)]
    lengths = [stay.end - stay.start for stay in stays if not stay.mark]
    return Workday(
        day,
        first_in=min(ins, default=None),
        last_out=max(outs, default=None),
        worked=sum(lengths, timedelta()) if lengths else None,
        visits=len(ins),
        marks=tuple(dict.fromkeys(stay.mark for stay in stays if stay.mark)),
    )
