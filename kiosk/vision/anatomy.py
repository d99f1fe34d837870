"""The proto-hand: what a hand looks like, and how far one may differ from it.

Lengths are in hand sizes. One size is about the width of the palm at the knuckles, 70 mm. The palm's frame
has its origin between the roots of the fingers, the fingers upwards and the thumb on the right.
"""

import numpy as np

# Rounded medians of measured hands, thumb first, each with the spread that counts as one unit of misfit.
VALLEYS = np.array([0.74 + 0.49j, 0.30 - 0.11j, -0.03 - 0.08j, -0.33 + 0.12j])
VALLEY_SPREAD = 0.05
BASES = np.array([0.86 + 0.58j, 0.51 - 0.09j, 0.14 - 0.10j, -0.17 + 0.01j, -0.48 + 0.17j])
THUMB_SPREAD = 0.25  # of its base
LENGTHS = np.array([0.74, 0.99, 1.13, 1.06, 0.79])
LENGTH_SPREAD = 0.06
WIDTHS = np.array([0.27, 0.245, 0.25, 0.23, 0.21])
WIDTH_SPREAD = 0.04
SPLAYS = np.radians([45, 5, -3, -10, -22])  # from straight up, towards the thumb
SPLAY_SPREAD = np.radians([20, 10, 8, 8, 14])
LEAN_SPREAD = np.radians(13)
PALM_CENTRE, PALM_RADIUS = 0.16 + 0.77j, 0.63
OUTER_EDGE, OUTER_EDGE_SPREAD = -0.51 + 0.72j, 0.11  # on the palm's side below the little finger
SIDE_RUNS = 0.25 + 0.97j  # the direction of that side, towards the wrist
THUMB_VALLEY_LIES = 0.83 + 0.56j  # its direction from the centre of the other three
WRIST = 0.2 + 1.4j

# Points that are skin on any hand, and one that never is. The last two tell a left hand from a right: one
# lies on the ball of the thumb, and the other where the opposite hand has its thumb.
ON_PALM = np.array([0.4 + 0.15j, 0.1j, -0.3 + 0.35j, 0.4 + 0.55j, -0.2 + 0.7j, 0.68 + 0.8j])
OFF_PALM = -0.85 + 0.8j
