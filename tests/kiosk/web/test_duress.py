from enrollment.people import people
from tests.support.client import words


def test_a_duress_pin_is_set_and_removed_at_the_desk_and_on_the_command_line(site, door, desk):
    key = site.add_with_pin("1").key
    page = f"/desk/people/{key}"
    assert "must differ" in words(desk.press(page, "Set duress PIN", duress_pin="482913"))
    desk.press(page, "Set duress PIN", duress_pin="730518")
    assert door.submit_pin("1", "730518").opened
    assert site.cli("people", "pin", "1", "--duress", "--remove").exit_code == 0
    assert not door.submit_pin("1", "730518").opened

    said = site.cli("people", "pin", "1", "--duress").output
    assert door.submit_pin("1", said.partition(" is ")[2][:6]).opened
    assert "with a duress PIN" in site.cli("people", "show", "1").output
    desk.press(page, "Remove duress PIN")
    person = people.get(site.store, key)
    assert (person.has_pin, person.has_duress_pin) == (True, False)
