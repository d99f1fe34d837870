"""Who asks for a change: the name that the log records, and the role that says what they may do."""

from enum import StrEnum, auto
from typing import Self

from enrollment.errors import Refused


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = auto()
    STAFF = auto()
    ADMIN = auto()


class Forbidden(Refused):
    """The actor's role does not allow it."""


class Actor(str):
    """A login at the desk, a user of the command line, or a token.

    It is a string, its name, so that code which only logs who acted needs to know nothing of roles.
    """

    role: Role

    def __new__(cls, name: str, role: str = Role.VIEWER) -> Self:
        actor = super().__new__(cls, name)
        actor.role = Role(role)
        return actor

    def has(self, role: Role) -> bool:
        ranks = list(Role)
        return ranks.index(self.role) >= ranks.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise Forbidden(f"Only {'an admin' if role is Role.ADMIN else role} may do this.")
