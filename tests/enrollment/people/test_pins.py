"""Card numbers and duress PINs."""

import pytest

from enrollment.errors import Refused
from enrollment.people import people, pins
from enrollment.people.pins import PinCheck
from tests.support.sites import ACTOR

USUAL, DURESS = "482913", "730518"


def test_a_card_stands_for_its_holder_also_if_it_is_somebodys_id(store):
    people.add(store, ACTOR, "ada", card=4711)
    people.add(store, ACTOR, "bo", card=12)
    people.add(store, ACTOR, "12")
    typed = ("ADA", "4711", "0000004711", "12", "0000000012", "471", "9" * 25, "")
    found = [[person.id for person in pins.holders(store, text)] for text in typed]
    assert found == [["ada"], ["ada"], ["ada"], ["12", "bo"], ["bo"], [], [], []]
    assert [person.id for person in people.search(store, "0000004711")] == ["ada"]


def test_a_duress_pin_lives_beside_the_pin_and_goes_with_it(store):
    ada = people.add(store, ACTOR, "1")
    with pytest.raises(Refused, match="no PIN"):
        pins.set_duress(store, ACTOR, ada.key, DURESS)
    people.set_pin(store, ACTOR, ada.key, "905172")
    pins.set_duress(store, ACTOR, ada.key, DURESS)
    people.set_pin(store, ACTOR, ada.key, USUAL)
    for change, pin in [(pins.set_duress, USUAL), (pins.set_duress, "123456"), (people.set_pin, DURESS)]:
        with pytest.raises(Refused):
            change(store, ACTOR, ada.key, pin)
    assert [pins.check(store, ada, pin) for pin in (USUAL, DURESS, "905172")] == list(PinCheck)
    assert people.get(store, ada.key).has_duress_pin

    people.set_pin(store, ACTOR, ada.key, None)
    people.set_pin(store, ACTOR, ada.key, USUAL)
    assert pins.check(store, ada, DURESS) is PinCheck.WRONG
