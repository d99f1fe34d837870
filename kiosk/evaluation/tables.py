"""The experiments' results, in the one form that the terminal, the JSON and the report all show."""

from dataclasses import dataclass, field

from kiosk.evaluation.attempts import Rate

Cells = dict[str, Rate | None]  # by column; None where there was nothing to measure


@dataclass(frozen=True)
class Table:
    title: str
    explanation: str
    rows: dict[str, dict[str, Rate]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        fullest_first = sorted(self.rows.values(), key=len, reverse=True)
        return list(dict.fromkeys(column for row in fullest_first for column in row))

    def add(self, row: str, cells: Cells) -> None:
        if measured := {column: rate for column, rate in cells.items() if rate}:
            self.rows.setdefault(row, {}).update(measured)


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def interval(rate: Rate) -> str:
    return f"{100 * rate.low:.1f}-{100 * rate.high:.1f}"


def counted(rate: Rate) -> str:
    return "" if rate.count is None else f"{rate.count:,}/{rate.attempts:,}"
