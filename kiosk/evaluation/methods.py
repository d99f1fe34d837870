"""Every method that is compared. Each scores probes against enrolled scans, and higher is closer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import cdist

from kiosk.evaluation import hausdorff, shapes, subspaces, transforms
from kiosk.evaluation.scans import Specimen
from kiosk.evaluation.shapes import Wrist
from kiosk.evaluation.subspaces import Span
from kiosk.matching import ica, scores
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.ica import Vectors
from kiosk.matching.model import MIN_PEOPLE
from kiosk.matching.scores import Scores
from kiosk.matching.template import stack
from kiosk.vision.geometry import Image, as_xy

USUAL_FEATURES, MOST_FEATURES = 200, 400  # the papers' best, and the most that they tried


@dataclass(frozen=True)
class Comparison:
    """The lists hold row numbers of the hands."""

    probes: list[int]
    enrolled: list[int]
    training: list[int]
    people: int  # in the training set
    features: int = USUAL_FEATURES

    @property
    def components(self) -> int:
        """No more than there are people, as in the papers: the rest would only tell their scans apart."""
        return min(self.features, self.people)


Compare = Callable[[Comparison], Scores]


class Hands:
    """The normalized hands, a row each, and whatever several methods work out from them."""

    def __init__(self, specimens: list[Specimen]) -> None:
        self.specimens = specimens
        self._silhouettes: dict[Wrist, Span] = {}

    def rows(self, describe: Callable[[Specimen], Image]) -> Image:
        return np.array([describe(hand).ravel() for hand in self.specimens])

    def silhouettes(self, wrist: Wrist = Wrist.TAPER) -> Span:
        if wrist not in self._silhouettes:
            self._silhouettes[wrist] = Span.of(self.rows(partial(shapes.silhouette, wrist=wrist)))
        return self._silhouettes[wrist]

    @cached_property
    def appearances(self) -> Span:
        return Span.of(self.rows(shapes.appearance))

    @cached_property
    def contours(self) -> Vectors:
        return self.rows(lambda hand: as_xy(shapes.landmarked_contour(hand)))

    @cached_property
    def door_vectors(self) -> Vectors:
        return ica.appearance(stack([hand.template for hand in self.specimens]))

    @cached_property
    def crease_scores(self) -> Scores:
        gallery = Gallery(GalleryEntry("", hand.template) for hand in self.specimens)
        return np.array([gallery.compare(hand.template) for hand in self.specimens])


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    prepare: Callable[[Hands], Compare]
    trained: bool = False
    most_features: int = 0  # 0 if their number cannot be chosen
    variant: bool = False  # another wrist for a method, measured only in the first experiment


def _looked_up(table: Scores) -> Compare:
    return lambda asked: table[np.ix_(asked.probes, asked.enrolled)]


def _nearness(vectors: Vectors, asked: Comparison, metric: str) -> Scores:
    return -cdist(vectors[asked.probes], vectors[asked.enrolled], metric)


def _hausdorff(hands: Hands, wrist: Wrist) -> Compare:
    return _looked_up(-hausdorff.distances(hands.rows(partial(shapes.contour, wrist=wrist))))


def _ica1(span: Span, asked: Comparison) -> Scores:
    sources = subspaces.independent_sources(span, asked.training, asked.components)
    return _nearness(subspaces.mixing_coefficients(span.coordinates, sources), asked, "cityblock")


def _ica2(vectors: Vectors, asked: Comparison) -> Scores:
    coefficients = ica.fit_basis(vectors[asked.training], asked.components).project(vectors)
    return np.array(
        [scores.shape_scores(probe, coefficients[asked.enrolled]) for probe in coefficients[asked.probes]]
    )


def _pca(vectors: Vectors, asked: Comparison) -> Scores:
    axes = subspaces.principal_axes(vectors[asked.training], asked.components)
    return _nearness(axes.transform(vectors), asked, "euclidean")


def _transform(
    hands: Hands, draw: Callable[[Specimen], Image], describe: Callable[[Image], Image]
) -> Compare:
    vectors = hands.rows(lambda hand: describe(draw(hand)))
    return lambda asked: _nearness(vectors[:, : asked.features], asked, "cityblock")


def _fused(hands: Hands, asked: Comparison) -> Scores:
    """What `Gallery.compare` gives, without comparing the same creases again in every trial."""
    creases = _looked_up(hands.crease_scores)(asked)
    return scores.fuse(creases, _ica2(hands.door_vectors, asked)) if asked.people >= MIN_PEOPLE else creases


_ica_method = partial(Method, trained=True, most_features=ica.MAX_COMPONENTS)
_pca_method = partial(Method, trained=True, most_features=MOST_FEATURES)
_fixed_method = partial(Method, most_features=MOST_FEATURES)


def _wrist_methods(wrist: Wrist) -> list[Method]:
    """The first paper's three."""
    variant = wrist is not Wrist.TAPER
    suffix, with_wrist = (f"-{wrist}", f"{wrist} wrist") if variant else ("", "tapered wrist")
    return [
        Method(
            f"hausdorff{suffix}",
            f"Modified Hausdorff distance of contours, {with_wrist if variant else 'wrist discounted'}",
            partial(_hausdorff, wrist=wrist),
            variant=variant,
        ),
        _ica_method(
            f"ica1-shape{suffix}",
            f"ICA1 of silhouettes, L1 distance, {with_wrist}",
            lambda hands: partial(_ica1, hands.silhouettes(wrist)),
            variant=variant,
        ),
        _ica_method(
            f"ica2-shape{suffix}",
            f"ICA2 of silhouettes, cosine, {with_wrist}",
            lambda hands: partial(_ica2, hands.silhouettes(wrist).coordinates),
            variant=variant,
        ),
    ]


METHODS = (
    *sorted((method for wrist in Wrist for method in _wrist_methods(wrist)), key=lambda method: method.name),
    _ica_method(
        "ica2-appearance",
        "ICA2 of textured silhouettes, cosine",
        lambda hands: partial(_ica2, hands.appearances.coordinates),
    ),
    _pca_method(
        "pca-shape",
        "PCA of contours resampled between the landmarks, Euclidean distance",
        lambda hands: partial(_pca, hands.contours),
    ),
    _pca_method(
        "pca-appearance",
        "PCA of textured silhouettes, Euclidean distance",
        lambda hands: partial(_pca, hands.appearances.coordinates),
    ),
    _fixed_method(
        "art-shape",
        "Angular radial transform of silhouettes, L1 distance",
        partial(_transform, draw=shapes.silhouette, describe=transforms.angular_radial),
    ),
    _fixed_method(
        "art-appearance",
        "Angular radial transform of textured silhouettes, L1 distance",
        partial(_transform, draw=shapes.appearance, describe=transforms.angular_radial),
    ),
    _fixed_method(
        "distance-transform",
        "Fourier magnitudes of the distance transform along circles, L1 distance",
        partial(_transform, draw=shapes.silhouette, describe=transforms.distance_signature),
    ),
    _ica_method(
        "door-ica2",
        'The door with matcher = "ica2": silhouette and texture, every hand at one size',
        lambda hands: partial(_ica2, hands.door_vectors),
    ),
    Method("door-creases", "The door's crease matcher alone", lambda hands: _looked_up(hands.crease_scores)),
    Method(
        "door-fused",
        f"The door's default: creases, fused with ICA2 from {MIN_PEOPLE} people",
        lambda hands: partial(_fused, hands),
        trained=True,
    ),
)
