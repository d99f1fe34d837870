"""Ways in which a scan goes wrong, each a function of a good one."""

import cv2
import numpy as np

from kiosk.demo.conditions import eight_bits, grey
from kiosk.vision.geometry import fill
from tests.support.hands import hand_of


def noisy(pixels, sigma=2):
    return eight_bits(pixels + np.random.default_rng(0).normal(0, sigma, pixels.shape))


def darkened(pixels):
    return eight_bits(pixels * 0.4)


def blurred(pixels, sigma=4):
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def overexposed(pixels):
    return eight_bits(np.where(pixels[..., :1] > 90, pixels * 3.0, pixels))


def photocopied(pixels):
    """Grey toner on cream paper, seen by a colour scanner."""
    return noisy(grey(pixels)[..., None] * [1, 0.97, 0.9])


def cut_out(pixels, colour=(205, 160, 140)):
    cover = fill(hand_of(pixels).skeleton.outline, pixels.shape[:2])[..., None] / 255
    return noisy(cover * colour + (1 - cover) * 20)


def gloved(pixels):
    """Pale rubber, with the hand's shading but none of its creases."""
    return eight_bits(
        cut_out(pixels, (170, 190, 215)) * (0.6 + 0.4 * blurred(grey(pixels), 9)[..., None] / 180)
    )


def streaked(pixels):
    """The same dirty sensor for every scan."""
    return eight_bits(pixels * np.random.default_rng(1).normal(1, 0.02, (1000, 3))[: pixels.shape[1]])


def speckled(pixels, sigma=3):
    """The same dirty glass for every scan."""
    height, width = pixels.shape[:2]
    return eight_bits(pixels + np.random.default_rng(2).normal(0, sigma, (700, 700, 3))[:height, :width])


def striped(pixels):
    """The same flicker of the scanner's lamp for every scan."""
    return eight_bits(pixels * (1 + 0.04 * np.sin(np.arange(len(pixels))))[:, None, None])


def printed_on_white(pixels):
    cover = fill(hand_of(pixels).skeleton.outline, pixels.shape[:2])[..., None] / 255
    return noisy(cover * pixels + (1 - cover) * 238)


def stopped_early(pixels, padding):
    stopped = pixels.copy()
    stopped[round(hand_of(pixels).skeleton.frame.origin.imag) :] = padding
    return stopped
