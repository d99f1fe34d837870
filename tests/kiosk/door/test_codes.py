from enrollment.log.catalogue import KINDS, Reason
from kiosk.door.health import Part
from kiosk.vision.retry import Problem


def test_every_problem_and_part_has_its_reason_in_the_catalogue():
    assert {code.name for code in (*Problem, *Part)} <= Reason.__members__.keys()


def test_no_code_has_two_meanings():
    assert len(set(KINDS)) == len(KINDS)
    assert len(Reason) == len(Reason.__members__)
