"""Everything that the store raises. Each message is fit to show to a user."""


class StoreError(Exception):
    """The store could not do what was asked, and changed nothing."""


class Unavailable(StoreError):
    """The database is locked, full or out of reach. The same store works again once the cause is gone."""


class SiteError(StoreError):
    """The database or key is missing, they do not belong together, or a newer release made them."""


class Damaged(StoreError):
    """Stored data was altered, moved or corrupted."""


class Refused(StoreError):
    """The input is wrong, or a rule forbids the change."""


class NotFound(Refused):
    """There is no such person, group or other record."""


class Conflict(Refused):
    """Someone else changed the roster first. Look again, then retry."""
