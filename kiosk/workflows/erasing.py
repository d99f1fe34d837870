"""Erasing a person or their hands. A hold does not stop that, but the admin is told of it first."""

from enrollment.db.store import Store
from enrollment.log import events
from enrollment.people.actor import Actor, Role
from enrollment.privacy import erasure, holds
from enrollment.privacy.erasure import Erased
from enrollment.privacy.holds import Hold
from kiosk.workflows.confirmation import Confirm


def erase(
    store: Store,
    actor: Actor,
    key: str,
    confirm: Confirm,
    *,
    hands_only: bool = False,
    side: str | None = None,
) -> Erased:
    """With `hands_only`, a `side` spares the other hand."""
    actor.require(Role.ADMIN)
    for hold in holds.active(store):
        if hold.person == key:
            confirm(f"Hold {hold.id} ({hold.reason}) keeps this person's hands. Erasing destroys them.")
        elif not hands_only and _figures_in(store, key, hold):
            confirm(
                f"Hold {hold.id} ({hold.reason}) keeps events of this person. "
                "Once they are erased, nobody can tell whose those events are."
            )
    return erasure.destroy_hands(store, actor, key, side) if hands_only else erasure.erase(store, actor, key)


def _figures_in(store: Store, key: str, hold: Hold) -> bool:
    return bool(events.page(store, events.Filter(person=key, since=hold.since, until=hold.until), limit=1))
