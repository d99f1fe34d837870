from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.demo.hands import generate
from kiosk.matching.identification import same_hand
from kiosk.matching.template import make_template
from kiosk.vision import canvas, pose
from kiosk.vision.geometry import Frame, as_xy
from kiosk.vision.outline.repairs import bridge_isthmuses
from kiosk.vision.outline.segment import segmentations
from kiosk.vision.picture import draw_placement, draw_stages
from kiosk.vision.reference_scan import decode, encode
from tests.support import spoil
from tests.support.hands import generated, hand_of, real_scans, template_of

MM = 70  # in a hand size


def tips(hand):
    return hand.pose.outline[hand.skeleton.tips[1:]]


def dark_bar(pixels, finger, share, width, colour=(22, 19, 18)):
    """A bar across the root of a finger, that reaches `share` of the way over it."""
    across = finger.direction * 1j * finger.width
    start = finger.base + finger.direction * 0.25 * finger.length - 0.6 * across
    corners = (
        start
        + np.array([0, 1, 1, 0]) * share * 1.2 * across
        + np.array([0, 0, 1, 1]) * width * finger.direction
    )
    return cv2.fillConvexPoly(pixels.copy(), np.rint(as_xy(corners)).astype(np.int32), colour)


@settings(max_examples=25)
@given(
    st.integers(0, 500),
    st.sampled_from(["left", "right"]),
    st.integers(0, 3),
    st.floats(-30, 30),
    st.floats(0, 1),
)
def test_either_hand_in_any_tone_and_rotation_takes_the_same_pose(person, side, quarters, rotation, tone):
    turned = hand_of(np.rot90(generate(person, 1, side=side, rotation=rotation, tone=tone), quarters))
    upright = hand_of(generate(person, 2, side=side, rotation=0))
    assert turned.side == upright.side == side
    assert np.abs(tips(turned) - tips(upright)).mean() * MM < 3
    assert same_hand(make_template(turned), make_template(upright))


def test_fingers_end_at_the_angles_of_table_two():
    hand = hand_of(generate(1))
    for finger, frame, degrees in zip(
        hand.skeleton.fingers, hand.pose.frames, pose.FINGER_ANGLES, strict=False
    ):
        axis = frame.from_scan(finger.tip) - frame.from_scan(finger.base)
        pivot_line = -np.exp(
            -1j * np.radians(90 - pose.PIVOT_LINE_ANGLE)
        )  # from the index to the little finger
        assert np.degrees(np.angle(axis / pivot_line)) == pytest.approx(degrees, abs=0.01)


def test_the_silhouette_fades_out_at_the_wrist():
    column = hand_of(generate(1)).silhouette()[:, round(canvas.to_canvas(np.array([0.1]))[0].real)]
    below = canvas.grid()[:, 0].imag
    assert (column[(below > 0.1) & (below < canvas.PIVOT_LINE + 0.5)] == 1).all()
    assert (np.diff(column[below > 0.1]) <= 0).all()
    assert not column[below > canvas.WRIST_LINE].any()


def test_lighting_does_not_reach_the_texture():
    pixels = generate(2)
    shaded = spoil.eight_bits(pixels * np.linspace(0.55, 1, pixels.shape[1])[:, None])
    assert np.corrcoef(hand_of(pixels).texture().ravel(), hand_of(shaded).texture().ravel())[0, 1] > 0.8


@pytest.mark.parametrize("dpi", [60, 75, 150, 300])
def test_any_resolution_gives_the_same_hand(dpi):
    assert same_hand(template_of(generate(3, 1, dpi=dpi), dpi), generated(3))


def test_a_finger_that_a_ring_severs_is_joined_again():
    pixels = generate(4)
    plain = hand_of(pixels)
    ringed = hand_of(dark_bar(pixels, plain.skeleton.fingers[3], share=1, width=9))
    assert np.abs(tips(ringed) - tips(plain)).max() * MM < 2


def test_an_isthmus_is_bridged():
    skeleton = hand_of(generate(4)).skeleton
    finger, outline = skeleton.fingers[3], skeleton.outline.copy()
    bay = slice(finger.span[0] + 25, finger.span[0] + 35)
    outline[bay] -= (
        1j * finger.direction * 8 * np.sign(((outline[bay][0] - finger.tip) / finger.direction).imag)
    )
    mended = bridge_isthmuses(replace(skeleton, outline=outline)).outline
    assert np.abs(mended - skeleton.outline).max() < 2


def test_fingers_that_touch_are_parted_along_their_shadow():
    pixels = generate(5, rotation=0)
    plain = hand_of(pixels).skeleton
    valley, pair = plain.outline[plain.valleys[2]], plain.fingers[2:4]
    tops = [finger.base + 0.5 * finger.length * finger.direction for finger in pair]
    skin = np.median(plain.frame.zoomed(0.3j, 0.01).sample(pixels, 30), axis=(0, 1))
    web = np.zeros_like(pixels)
    cv2.fillConvexPoly(web, as_xy(np.array([*tops, pair[1].base, pair[0].base])).astype(np.int32), skin)
    cv2.line(web, *as_xy(np.array([valley, sum(tops) / 2 - 2j])).astype(int).tolist(), skin * 0.55, 2)
    touching = np.maximum(pixels, web)
    assert (
        next(segmentations(touching))
        .mask[round(valley.imag) - 30, round(valley.real) - 12 : round(valley.real) + 12]
        .all()
    )
    parted = hand_of(touching).skeleton
    assert abs(parted.outline[parted.valleys[2]] - valley) < 8


def test_debris_and_a_lit_edge_change_nothing():
    pixels = generate(6)
    dirty = pixels.copy()
    dirty[:, -7:] = 200
    cv2.circle(dirty, (25, 25), 14, (180, 170, 160), -1)
    assert np.abs(tips(hand_of(dirty)) - tips(hand_of(pixels))).max() * MM < 0.5


@pytest.mark.parametrize("colour", [True, False])
def test_a_kept_scan_holds_the_hand_and_nothing_else(colour):
    pixels = generate(7) if colour else spoil.grey(generate(7))
    pixels[5:20, 5:20] = 250
    hand = hand_of(pixels)
    again = decode(encode(hand))
    patch = hand.skeleton.frame.zoomed(-0.3, 0.01)
    assert np.array_equal(patch.sample(again, 80), patch.sample(pixels, 80))
    assert again[5:20, 5:20].max() < 50
    assert same_hand(template_of(again), make_template(hand))


@pytest.mark.parametrize("damaged", [b"", b"RIFF", bytes(100)])
def test_a_damaged_kept_scan_is_an_error(damaged):
    with pytest.raises(ValueError, match="damaged"):
        decode(damaged)


def test_pictures_show_as_many_stages_as_the_scan_reached():
    good, empty = generate(1), np.zeros((526, 382), np.uint8)
    assert draw_stages(good).shape[0] == 2 * draw_stages(empty).shape[0]
    assert (draw_placement(good, 45, hand_of(good)) != draw_placement(good)).any()


@given(
    st.complex_numbers(max_magnitude=500),
    st.floats(-3, 3),
    st.booleans(),
    st.complex_numbers(max_magnitude=3),
)
def test_a_frame_maps_back_and_forth(origin, angle, mirrored, point):
    frame = Frame.pointing(origin, 120 * np.exp(1j * angle), mirrored)
    assert frame.from_scan(frame.to_scan(point)) == pytest.approx(point, abs=1e-9)


@pytest.mark.parametrize("source", ["flatbed", "camera-revisit"])
def test_real_hands_of_one_person_lie_on_top_of_each_other(source):
    hands = [(person, hand_of(pixels)) for person, pixels in real_scans(source)]
    assert {hand.side for _, hand in hands} == {"right"}
    gaps = [np.abs(tips(a) - tips(b)).mean() * MM for (p, a), (q, b) in combinations(hands, 2) if p == q]
    assert np.median(gaps) < 2.5
    assert max(gaps) < 7


def test_real_hands_survive_being_mirrored_and_being_kept():
    for _, pixels in real_scans("flatbed")[::3]:
        hand = hand_of(pixels)
        assert hand_of(pixels[:, ::-1]).side == "left"
        assert same_hand(template_of(decode(encode(hand))), make_template(hand))


@pytest.mark.parametrize(("person", "rotation"), [(0, 0), (1, -25), (2, 0)])
def test_a_thumb_whose_tip_runs_off_the_glass_leaves_no_doubt(person, rotation):
    pixels = generate(person, rotation=rotation)
    whole = hand_of(pixels).skeleton
    tip = whole.outline[whole.tips[0]]
    assert hand_of(pixels[:, : int(tip.real) - 14]).skeleton.misfit < 1
