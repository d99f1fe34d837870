"""Each method against a property that it must have, or against a slow and literal version of itself."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from kiosk.evaluation import hausdorff, shapes, subspaces, transforms
from kiosk.evaluation.methods import METHODS, Comparison
from kiosk.evaluation.shapes import Wrist
from kiosk.matching import ica, scores
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.model import MIN_PEOPLE
from kiosk.vision import canvas
from kiosk.vision.geometry import as_xy

quick = settings(max_examples=25)
BY_NAME = {method.name: method for method in METHODS}
PROBES = list(range(0, 24, 3))
ENROLLED = [scan for scan in range(24) if scan % 3]
ASKED = Comparison(PROBES, ENROLLED, ENROLLED, people=8)


@pytest.mark.parametrize("name", BY_NAME)
def test_a_scan_is_closest_to_itself_and_next_to_its_owner(hands, name):
    found = BY_NAME[name].prepare(hands)(replace(ASKED, probes=ENROLLED + PROBES))
    assert found[:16].argmax(axis=1).tolist() == list(range(16))
    assert np.mean(found[16:].argmax(axis=1) // 2 == np.arange(8)) >= 7 / 8


def test_hausdorff_is_equations_10_and_11(hands):
    contours = np.array([shapes.contour(hands.specimens[row], Wrist.TAPER) for row in (0, 1, 3, 6)])
    assert contours.shape[1] == 2048

    def literal(one, other):
        apart = cdist(as_xy(one), as_xy(other))
        return max(apart.min(axis=0).mean(), apart.min(axis=1).mean())

    expected = [[literal(one, other) for other in contours] for one in contours]
    half_a_cell = 0.5 / hausdorff.FINENESS
    assert hausdorff.distances(contours) == pytest.approx(np.array(expected), abs=half_a_cell)


@quick
@given(st.floats(20, 60), st.floats(1, 30))
def test_hausdorff_between_concentric_circles_is_their_gap(radius, gap):
    circle = np.exp(2j * np.pi * np.arange(2048) / 2048)
    assert hausdorff.distances(np.outer([radius, radius + gap], circle))[0, 1] == pytest.approx(gap, abs=0.2)


def test_the_discounted_wrist_is_no_part_of_the_contour(hands):
    hand = hands.specimens[0]
    open_contour, closed = shapes.contour(hand, Wrist.TAPER), shapes.contour(hand, Wrist.GUILLOTINE)
    assert abs(open_contour[0] - open_contour[-1]) > 30
    assert closed[0] == pytest.approx(closed[-1])


@pytest.mark.parametrize("wrist", Wrist)
def test_no_wrist_depends_on_the_sleeve(hands, wrist):
    hand = hands.specimens[0]
    forearm = hand.outline.imag > canvas.WRIST_LINE + 0.15
    sleeved = replace(
        hand, outline=np.where(forearm, hand.outline.real * 1.5 + 1j * hand.outline.imag, hand.outline)
    )
    assert forearm.any()
    assert (shapes.silhouette(sleeved, wrist) == shapes.silhouette(hand, wrist)).all()


@quick
@given(st.floats(-2, 2), st.floats(-2, 2))
def test_the_euler_spiral_meets_both_ends_with_curvature_linear_in_length(first, last):
    start, end = 2 + 1j, 5 + 1j
    path = shapes.euler_spiral(start, np.exp(1j * first), end, np.exp(1j * last), count=2000)
    headings = np.unwrap(np.angle(np.diff(path)))
    assert path[[0, -1]] == pytest.approx([start, end])
    assert headings[[0, -1]] == pytest.approx([first, last], abs=0.01)
    assert np.abs(np.diff(headings, 3)).max() < 1e-9


def test_the_euler_spiral_of_a_symmetric_gap_is_an_arc():
    assert np.abs(shapes.euler_spiral(1, 1j, -1, -1j)) == pytest.approx(1, abs=1e-3)


def test_hands_keep_their_real_size(hands):
    hand = hands.specimens[0]
    smaller = replace(hand, size=0.9 * hand.size)
    assert shapes.silhouette(smaller).sum() / shapes.silhouette(hand).sum() == pytest.approx(0.81, abs=0.01)


def test_contours_correspond_at_the_landmarks(hands):
    for hand in hands.specimens[:3]:
        at_landmarks = shapes.landmarked_contour(hand)[shapes.SEGMENT_POINTS :: shapes.SEGMENT_POINTS]
        expected = canvas.to_canvas(hand.outline[hand.landmarks] * hand.size / shapes.FULL_SIZE)
        assert len(at_landmarks) == 9
        assert at_landmarks == pytest.approx(expected)


def test_the_span_keeps_every_distance(hands):
    images, coordinates = hands.rows(shapes.silhouette), hands.silhouettes().coordinates
    assert cdist(coordinates, coordinates) == pytest.approx(cdist(images, images), abs=0.02)


def test_pca_with_every_component_keeps_the_distances_within_its_training_set(hands):
    found = BY_NAME["pca-shape"].prepare(hands)(Comparison(ENROLLED, ENROLLED, ENROLLED, people=16))
    assert -found == pytest.approx(cdist(hands.contours[ENROLLED], hands.contours[ENROLLED]), abs=1e-6)


def test_ica1_finds_the_sources_that_were_mixed():
    random = np.random.default_rng(0)
    sources, mixing = random.laplace(size=(12, 4000)) ** 3, random.normal(size=(60, 12))
    span = subspaces.Span.of((mixing @ sources).astype(np.float32))
    found = subspaces.independent_sources(span, list(range(60)), 12)
    coefficients = subspaces.mixing_coefficients(span.coordinates, found)
    assert np.abs(np.corrcoef(sources, found @ span.axes)[:12, 12:]).max(axis=1).min() > 0.9
    assert np.abs(coefficients @ found - span.coordinates).max() < 1e-3 * np.abs(span.coordinates).max()


def test_ica2_scores_are_those_of_whitened_pca_on_the_whole_images(hands):
    images = hands.rows(shapes.appearance)
    whitened = PCA(8, whiten=True, svd_solver="full").fit(images[ENROLLED]).transform(images)
    whitened /= np.linalg.norm(whitened, axis=1, keepdims=True)
    expected = [scores.shape_scores(whitened[probe], whitened[ENROLLED]) for probe in PROBES]
    assert BY_NAME["ica2-appearance"].prepare(hands)(ASKED) == pytest.approx(np.array(expected), abs=0.01)


def test_art_is_the_inner_product_with_its_basis(hands):
    image = shapes.appearance(hands.specimens[0])
    points = np.arange(canvas.SIDE) + 1j * np.arange(canvas.SIDE)[:, None]
    disc = (points - np.average(points, weights=image)) / transforms.RADIUS

    def literal(n, m):
        basis = (
            np.exp(1j * m * np.angle(disc)) / (2 * np.pi) * (2 * np.cos(np.pi * n * abs(disc)) if n else 1)
        )
        return abs(np.sum(basis.conj() * image)) / transforms.RADIUS**2

    expected = [literal(n, order - n) for order in range(6) for n in range(order + 1)]
    assert transforms.angular_radial(image)[:21] == pytest.approx(np.array(expected), abs=2e-4)


@pytest.mark.parametrize("describe", [transforms.angular_radial, transforms.distance_signature])
@quick
@given(angle=st.floats(0, 360), shift=st.floats(0, 15))
def test_the_transforms_ignore_rotation_and_position(hands, describe, angle, shift):
    one, other = (np.pad(shapes.silhouette(hands.specimens[row]), 30) for row in (0, 3))
    move = cv2.getRotationMatrix2D((130, 130), angle, 1) + np.array([[0, 0, shift], [0, 0, 0]])
    own, moved, strangers = map(describe, (one, cv2.warpAffine(one, move, one.shape), other))
    assert np.abs(moved - own).sum() < 0.3 * np.abs(strangers - own).sum()


def test_the_distance_signature_of_a_disc_is_the_distance_to_its_rim():
    disc = cv2.circle(np.zeros((200, 200), np.float32), (100, 100), 50, 1, -1)
    means, harmonics = np.split(transforms.distance_signature(disc), [transforms.ORDERS])
    radii = (np.arange(transforms.ORDERS) + 0.5) * transforms.RADIUS / transforms.ORDERS
    assert means == pytest.approx(np.abs(radii - 50), abs=1)
    assert harmonics.max() < 0.3


@pytest.mark.parametrize(
    ("name", "matcher", "people", "has_basis"),
    [
        ("door-creases", "fused", MIN_PEOPLE, False),
        ("door-fused", "fused", MIN_PEOPLE - 1, False),
        ("door-fused", "fused", MIN_PEOPLE, True),
        ("door-ica2", "ica2", 8, True),
    ],
)
def test_the_door_methods_score_as_the_door_does(hands, name, matcher, people, has_basis):
    basis = ica.fit_basis(hands.door_vectors[ENROLLED], people) if has_basis else None
    gallery = Gallery(
        [GalleryEntry(str(row), hands.specimens[row].template) for row in ENROLLED], matcher, basis
    )
    expected = np.array([gallery.compare(hands.specimens[row].template) for row in PROBES])
    assert BY_NAME[name].prepare(hands)(replace(ASKED, people=people)) == pytest.approx(expected, abs=1e-4)
