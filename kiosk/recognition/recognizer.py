"""The live gallery: everyone's hands, the model and the thresholds, as of one revision of the store."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from enrollment.biometrics import hands, model
from enrollment.db.store import Store
from enrollment.errors import Damaged
from kiosk.matching.gallery import Gallery
from kiosk.matching.identification import Ambiguous, Match, NoMatch, identify, verify
from kiosk.matching.model import Model, Task
from kiosk.matching.template import Template, TemplateError
from kiosk.matching.threshold import Threshold, choose_threshold
from kiosk.recognition.templates import read_entries
from kiosk.settings.sections import MatchingSettings

Recognition = Match | NoMatch | Ambiguous


@dataclass(frozen=True)
class Recognizer:
    """It never changes, so that one thread can decide with it while another prepares the next."""

    settings: MatchingSettings
    gallery: Gallery = field(default_factory=Gallery)
    model: Model = field(default_factory=Model)
    revision: int = -1  # nothing is loaded
    model_stamp: int | None = None
    fitted_at: int = 0  # the revision that the model was fitted on
    unusable: frozenset[str] = frozenset()  # the people with a stored scan that gives no template

    @classmethod
    def load(cls, store: Store, settings: MatchingSettings) -> Self:
        return cls(settings).refreshed(store, settings)

    @cached_property
    def thresholds(self) -> Mapping[Task, Threshold]:
        return self.thresholds_under(self.settings)

    @property
    def unusable_warning(self) -> str | None:
        if not self.unusable:
            return None
        return (
            f"Stored scans that cannot be read are left out. People affected: {len(self.unusable)}. "
            "`hand-kiosk calibrate` names them; enrol them anew."
        )

    def thresholds_under(self, settings: MatchingSettings) -> Mapping[Task, Threshold]:
        gallery, rate = self.gallery, settings.max_stranger_rate
        if settings.matcher != self.settings.matcher:
            gallery = gallery.using(settings.matcher, self.model.basis)
        return {
            "identify": choose_threshold(gallery, self.model, "identify", settings.threshold, rate),
            "verify": choose_threshold(gallery, self.model, "verify", settings.verify_threshold, rate),
        }

    def recognize(self, template: Template, owner: str | None = None) -> Recognition:
        """Among everyone, or against one person alone. Suspended people count too: policy refuses them."""
        if owner is None:
            return identify(self.gallery, template, self.thresholds["identify"].value)
        return verify(self.gallery, template, owner, self.thresholds["verify"].value)

    def caught_up(self, store: Store) -> Self:
        """With today's hands. One small read unless a hand came or went, so every decision does it."""
        return self._with_hands(store, hands.changes(store, max(self.revision, 0)))

    def refreshed(self, store: Store, settings: MatchingSettings) -> Self:
        """With today's hands, model and settings. Taking up a new model is too slow for a decision."""
        recognizer, changes = self, hands.changes(store, max(self.revision, 0))
        if self.revision < 0 or (changes.model, settings) != (self.model_stamp, self.settings):
            # An erasure deletes the stored model. Ours serves until the refit, or the bound might slacken.
            fitted, fitted_at = (self.model, 0) if changes.model is None else read_model(store)
            recognizer = replace(
                self,
                settings=settings,
                gallery=self.gallery.using(settings.matcher, fitted.basis),
                model=fitted,
                model_stamp=changes.model,
                fitted_at=fitted_at,
            )
        return recognizer._with_hands(store, changes)

    def _with_hands(self, store: Store, changes: hands.Changes) -> Self:
        if changes.revision == self.revision:
            return self
        if not 0 <= self.revision < changes.revision:  # the start, or an older database was put in place
            entries, unusable = read_entries(store, None)
            gallery = Gallery(entries, self.settings.matcher, self.model.basis)
        elif changes.people:
            entries, unusable = read_entries(store, changes.people)
            gallery = self.gallery.updated(changes.people, entries)
            unusable |= self.unusable - changes.people
        else:
            gallery, unusable = self.gallery, self.unusable
        return replace(self, gallery=gallery, revision=changes.revision, unusable=unusable)


def too_loose(thresholds: Mapping[Task, Threshold]) -> str | None:
    """What is wrong with the numbers in the config file, if either breaks the stranger bound."""
    keys: dict[Task, str] = {"identify": "matching.threshold", "verify": "matching.verify_threshold"}
    return " ".join(f"{keys[task]}: {it.refusal}" for task, it in thresholds.items() if it.refusal) or None


def read_model(store: Store) -> tuple[Model, int]:
    """With the revision that it was fitted on. One that cannot be read is as none, and is fitted again."""
    with suppress(Damaged, TemplateError):
        if stored := model.load(store):
            return Model.from_bytes(stored.data), stored.revision
    return Model(), 0
