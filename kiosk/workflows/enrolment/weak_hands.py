"""Hands that score too near the threshold to be sure of getting in: at enrolment, and later at the door."""

from collections.abc import Sequence
from datetime import timedelta

from enrollment.biometrics import scores
from enrollment.db.store import Store
from kiosk.matching import vetting
from kiosk.matching.template import Template
from kiosk.recognition.recognizer import Recognizer

# Both are multiples of the threshold. Scans of one sitting agree better than those of a later day will.
WEAK = 2.0
CLOSE = 1.5
RECENT = timedelta(days=30)
MOST_LISTED = 200


def threshold(recognizer: Recognizer) -> float:
    """The stricter of the two, since another door of the site may work in the other mode."""
    return max(it.value for it in recognizer.thresholds.values())


def is_weak(recognizer: Recognizer, templates: Sequence[Template]) -> bool:
    """Of one hand's scans. A single one has nothing to be measured against."""
    if len(templates) < 2:
        return False
    return vetting.agreement(templates, recognizer.gallery) < WEAK * threshold(recognizer)


def close_calls(store: Store, recognizer: Recognizer) -> list[scores.Scoring]:
    """Closest first. Only attempts since a person's last enrolment count, so help takes them off the list."""
    return scores.lowest(store, CLOSE * threshold(recognizer), RECENT, MOST_LISTED)
