"""What the store raises: a request that it refuses, or its own failure. Each message is fit to show."""


class Refused(Exception):
    """The input is wrong, or a rule forbids the change. Nothing was changed."""


class NotFound(Refused):
    """There is no such person, group or other record."""


class Conflict(Refused):
    """Someone else made a change first. Look again, then retry."""


class StoreError(Exception):
    """The store failed, whatever was asked of it. Nothing was changed."""


class Unavailable(StoreError):
    """The database is locked, full or out of reach. The same store works again once the cause is gone."""


class SiteError(StoreError):
    """The database or key is missing, they do not belong together, or a newer release made them."""


class Damaged(StoreError):
    """Stored data was altered, moved or corrupted."""
