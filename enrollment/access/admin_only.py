"""Groups that only an admin may grant.

Barring staff from the group alone would be no bar. They could make another group with the same door, or give
one of its members a PIN that they know. So those are closed too. Anyone may still take access away.
"""

from collections.abc import Iterable

from sqlalchemy import select

from enrollment.db.schema import groups
from enrollment.db.store import Transaction
from enrollment.people.actor import Actor, Forbidden, Role


def closed_to(tx: Transaction, actor: str | None) -> set[str]:
    if isinstance(actor, Actor) and actor.has(Role.ADMIN):
        return set()
    return set(tx.db.scalars(select(groups.c.name).where(groups.c.admin_only)))


def check_members(closed: set[str], their_groups: Iterable[str]) -> None:
    if barred := sorted(closed.intersection(their_groups)):
        raise Forbidden(
            f"Only an admin may put someone into {barred[0]!r}, or give its members more days, a hand, "
            "a PIN or a card, or lift their suspension."
        )


def check_giving(tx: Transaction, their_groups: Iterable[str]) -> None:
    """Before someone in these groups is given anything."""
    check_members(closed_to(tx, tx.actor), their_groups)


def check_rules(tx: Transaction) -> None:
    """Before a group, a schedule or a holiday is changed."""
    if closed := closed_to(tx, tx.actor):
        raise Forbidden(
            f"Only an admin may change groups, schedules and holidays, since {min(closed)!r} is admin-only."
        )
