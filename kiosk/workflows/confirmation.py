"""Asking before a change that would surprise whoever makes it.

A workflow calls its `confirm` with the warning before it writes. Each face asks in its own way, and returns
only on a yes.
"""

from collections.abc import Callable

from enrollment.errors import Refused

Confirm = Callable[[str], None]


class Unconfirmed(Refused):
    """From a face that cannot wait for the answer. Its text is the warning."""
