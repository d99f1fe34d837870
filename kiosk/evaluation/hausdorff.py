"""The modified Hausdorff distance between contours (first paper, III.A)."""

import cv2
import numpy as np

from kiosk.vision.geometry import Image, Points

FINENESS = 4  # cells of a distance map to one pixel of the canvas


def distances(contours: Points) -> Image:
    """Between every two rows of `contours`, in pixels of the canvas.

    Each contour's distance map is looked up at all the others' points. That is right to a fraction of a cell,
    and a hundred times quicker than searching for the nearest points.
    """
    x, y = (
        np.rint((part - part.min()) * FINENESS).astype(np.intp) for part in (contours.real, contours.imag)
    )
    shape = y.max() + 1, x.max() + 1
    cells = np.ravel_multi_index((y, x), shape)
    directed = np.empty((len(cells), len(cells)), np.float32)
    for row, own in zip(directed, cells, strict=True):
        plane = np.ones(shape, np.uint8)
        plane.flat[own] = 0
        row[:] = cv2.distanceTransform(plane, cv2.DIST_L2, cv2.DIST_MASK_PRECISE).take(cells).mean(axis=1)
    return np.maximum(directed, directed.T) / FINENESS
