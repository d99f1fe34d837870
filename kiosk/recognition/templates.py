"""Stored templates as the matcher needs them. Those of another pipeline are made anew from their scans."""

from collections.abc import Collection
from contextlib import suppress

from drivers.scanners.scanner import NATIVE_DPI, Scan
from enrollment.biometrics import hands
from enrollment.db.store import Store
from enrollment.db.turns import BATCH
from enrollment.errors import Damaged, NotFound
from kiosk.matching.gallery import GalleryEntry
from kiosk.matching.template import PIPELINE_VERSION, Template
from kiosk.recognition.placement import Sample, examine
from kiosk.vision.reference_scan import decode


def read_entries(store: Store, people: Collection[str] | None) -> tuple[list[GalleryEntry], frozenset[str]]:
    """The templates of these people or of everyone, and who has a scan that gives none. It only reads."""
    entries, unusable = [], set[str]()
    for stored in hands.templates(store, people, on_damage=lambda _, person: unusable.add(person)):
        if template := _template(store, stored):
            entries.append(GalleryEntry(stored.person, template))
        else:
            unusable.add(stored.person)
    return entries, frozenset(unusable)


def rebuild_outdated(store: Store) -> None:
    """Store this pipeline's templates in place of an earlier one's, so that later loads are quick.

    A scan that gives no template is left as it is, since a later release may read it. So is what a later
    pipeline made, for the upgraded door that made it.
    """
    rebuilt: dict[int, bytes] = {}
    for stored in hands.templates(store, hands.owners_before(store, PIPELINE_VERSION)):
        if stored.pipeline < PIPELINE_VERSION and (template := _template(store, stored)):
            rebuilt[stored.id] = template.to_bytes()
        if len(rebuilt) == BATCH:  # so that an interrupted start loses little
            hands.replace_templates(store, rebuilt, PIPELINE_VERSION)
            rebuilt.clear()
    hands.replace_templates(store, rebuilt, PIPELINE_VERSION)


def _template(store: Store, stored: hands.StoredTemplate) -> Template | None:
    with suppress(ValueError, Damaged, NotFound):
        if stored.pipeline == PIPELINE_VERSION:
            return Template.from_bytes(stored.template)
        reading = examine(Scan(decode(hands.reference_scan(store, stored.id)), NATIVE_DPI)).reading
        if isinstance(reading, Sample):
            return reading.template
    return None
