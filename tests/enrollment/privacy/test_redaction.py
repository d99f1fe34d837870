from datetime import UTC, datetime

import pytest

from enrollment.errors import NotFound
from enrollment.log import audit, events
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.privacy import erasure, holds, mentions, notes
from tests.support.sites import ACTOR, local

INCIDENT = local("2030-01-01"), local("2030-01-02")
THEFT = "John Smith took 12 laptops from the store at 12:30"


@pytest.mark.parametrize(
    ("name", "text", "theirs", "left", "likely"),
    [
        ("Anna Smith", "ANNA  smith's van", False, "X's van", ()),
        ("Anna Smith", "Smith, Anna", False, "Smith, Anna", ("Smith", "Anna")),
        ("Anna Smith", "Anna Smith-Jones", False, "Anna Smith-Jones", ("Anna Smith",)),
        ("Anna Smith", "Joanna Smithson", False, "Joanna Smithson", ()),
        ("Anna Smith", "Anna (12) hit John Smith at 12:30", True, "X (X) hit John Smith at 12:30", ()),
        ("John Smith", "John Smith came", False, "John Smith came", ("John Smith",)),  # a namesake stays
        ("John Smith", "John Smith came", True, "X came", ()),
        ("Will", "Will says he will", False, "X says he will", ("will",)),
        ("Zoë Ünal", "for zoe unal", False, "for X", ()),
        ("李娜", "给李娜开门", False, "给X开门", ()),
        ("", "bay 12", False, "bay 12", ("12",)),
    ],
)
def test_what_goes_and_what_is_left_to_the_admin(name, text, theirs, left, likely):
    redactor = mentions.Redactor([Person("k", "12", datetime.now(UTC), name)], ["John Smith", ""])
    redacted = redactor.redact(text, ["k"] * theirs)
    assert redactor.concerns(text) == (redacted != text or bool(likely))
    assert (redacted.replace("[erased-k]", "X"), redactor.likely_mentions(redacted)) == (left, likely)


def test_erasure_leaves_a_record_about_someone_else_to_the_admin(store):
    anna, john, courier = (
        people.add(store, ACTOR, id, name=name)
        for id, name in (("12", "Anna Smith"), ("13", "John Smith"), ("14", "The Courier"))
    )
    hold = holds.place(store, ACTOR, THEFT, *INCIDENT, john.key)
    assert not erasure.erase(store, ACTOR, courier.key).mentions
    (mention,) = erasure.erase(store, ACTOR, anna.key).mentions
    (placed,) = events.page(store, events.Filter(kinds=["hold_placed"]))
    assert placed.note == holds.active(store)[0].reason == THEFT
    assert mention == notes.Mention(THEFT, ("12",), (f"event-{placed.id}", f"hold-{hold}"))

    notes.redact(store, ACTOR, dict.fromkeys(mention.places, mention.words))
    redacted, *_ = log = events.page(store)
    assert (redacted.kind, redacted.actor) == ("reason_redacted", ACTOR)
    reasons = {holds.active(store)[0].reason, *(event.note for event in log if event.note)}
    assert reasons == {"John Smith took [redacted] laptops from the store at 12:30"}
    assert not audit.verify(store).problems
    with pytest.raises(NotFound):
        notes.redact(store, ACTOR, {"hold-0": ["Smith"]})


def test_a_reason_typed_while_the_search_ran_is_redacted_too(store):
    anna = people.add(store, ACTOR, "12", name="Anna Smith")
    with store.reading() as tx:
        search = notes.Search(tx, [anna])
    events.record(store, "granted", note="Anna Smith")
    with store.writing(ACTOR) as tx:
        erasure.remove(tx, [anna], search)
    assert events.page(store)[0].note == f"[{events.pseudonym(anna.key)}]"
