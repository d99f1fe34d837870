from datetime import UTC, datetime

import pytest

from enrollment.people import people
from enrollment.people.actor import Actor, Forbidden, Role
from kiosk.workflows import person_fields
from kiosk.workflows.person_fields import PersonFields

STAFF = Actor("sam", Role.STAFF)


def test_a_field_is_set_left_or_cleared(site):
    typed = PersonFields(" 7 ", "Ann", "2030-01-01", "2030-01-31", " 42 ")
    ann = person_fields.add(site.store, STAFF, typed, UTC)
    assert (ann.id, ann.card, ann.valid_until) == ("7", 42, datetime(2030, 2, 1, tzinfo=UTC))
    ann = person_fields.edit(
        site.store, STAFF, ann.key, PersonFields(valid_until=" ", card=""), UTC, pytest.fail
    )
    assert (ann.name, ann.valid_from.day, ann.valid_until, ann.card) == ("Ann", 1, None, None)


@pytest.mark.parametrize("add", [person_fields.add, person_fields.add_visitor])
def test_a_viewer_adds_nobody(site, add):
    with pytest.raises(Forbidden):
        add(site.store, Actor("vi", Role.VIEWER), PersonFields("7", "Ann"), UTC)
    assert not people.count(site.store)
