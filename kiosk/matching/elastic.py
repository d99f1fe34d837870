"""Skin stretches, so each patch may shift, and pays for shifting differently from its neighbour.

The patches of a column form a chain, and the columns are chained at their middles. That is a tree, so dynamic
programming finds the best shifts exactly, working from the leaves to the root, R:

    o   o   o   o   o
    |   |   |   |   |
    o - o - R - o - o
    |   |   |   |   |
    o   o   o   o   o
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Evidence = NDArray[np.float32]

# In standard deviations of chance. It seldom gives a patch more than STRIKING, so the next ones count several
# times over. A hand that lay well only in part still passes, while no one patch can decide.
STRIKING, CONCLUSIVE, BONUS = 2.4, 7, 4


def best_total(agreement: Evidence, costs: tuple[float, ...]) -> Evidence:
    """For each hand, the most that all its patches can earn together.

    `agreement` is in standard deviations, by hand, row, column, shift down and shift across. `costs` are for
    the first cell of difference between neighbours, for the second, and so on; more is not allowed.
    """
    earned = np.minimum(agreement.transpose(1, 3, 4, 2, 0), CONCLUSIVE, order="C")
    earned += BONUS * np.maximum(earned - STRIKING, 0)
    columns = align(earned, costs)
    return align(np.ascontiguousarray(columns.transpose(2, 0, 1, 3)), costs).max(axis=(0, 1))


def align(chain: Evidence, costs: tuple[float, ...]) -> Evidence:
    """For each shift of the middle link of a chain, the best that the whole chain can earn."""
    middle = (len(chain) - 1) // 2
    total = chain[middle].copy()
    for arm in (chain[:middle], chain[:middle:-1]):
        carried: Any = 0
        for link in arm:
            carried = link + carried
            for cost in costs:
                carried = _stretch(carried, cost)
        total += carried
    return total


def _stretch(scores: Evidence, cost: float) -> Evidence:
    """Each shift's score, or the best of the eight around it less the cost of stretching."""
    best = scores - cost
    for along in (best, best.swapaxes(0, 1)):
        pairs = np.maximum(along[1:], along[:-1])
        along[1:] = pairs
        np.maximum(along[:-1], pairs, out=along[:-1])
    return np.maximum(best, scores, out=best)
