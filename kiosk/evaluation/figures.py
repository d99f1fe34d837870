"""The report's figures, drawn without a display."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from kiosk.evaluation import subspaces
from kiosk.evaluation.attempts import Attempts
from kiosk.evaluation.methods import Hands
from kiosk.matching import ica
from kiosk.matching.curves import error_rates
from kiosk.vision import canvas
from kiosk.vision.geometry import Image, as_points

WIDTH = 10.0  # inches
GENUINE, LATER, IMPOSTOR = "#0f766e", "#2563eb", "#c2410c"
DET_TICKS = np.array([0.01, 0.1, 1, 5, 20, 50])  # percent
RANKS = np.arange(1, 21)
PICTURES = 6  # in a row of basis hands or modes
MODE_REACH = 4  # standard deviations each way


def histograms(attempts: Mapping[str, Attempts], later: Mapping[str, Attempts]) -> Figure:
    figure, grid = _grid(len(attempts), 3, height=1.9)
    for axes, (name, found) in zip(grid, attempts.items(), strict=True):
        kinds = [("impostor", IMPOSTOR, found.impostor), ("genuine", GENUINE, found.genuine)]
        kinds += [("later sitting", LATER, later[name].genuine)] if name in later else []
        for label, colour, scores in kinds:
            if len(usable := scores[np.isfinite(scores)]):
                heights, edges = np.histogram(usable, bins=min(40, 1 + len(usable) // 3))
                axes.stairs(heights / heights.max(), edges, fill=True, alpha=0.5, color=colour, label=label)
        axes.set(title=name, yticks=[])
        axes.spines[["left", "top", "right"]].set_visible(False)
    figure.legend(*grid[-1].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def curves(attempts: Mapping[str, Attempts]) -> Figure:
    figure, (det, cmc) = _grid(2, 2, height=5.4)
    floor = DET_TICKS[0] / 100  # a rate of 0 lies infinitely far away on these axes
    for number, (name, found) in enumerate(attempts.items()):
        colour = colormaps["tab20"](2 * number % 20 + 2 * number // 20 % 2)
        if len(found.impostor):
            rates = error_rates(found.genuine, found.impostor)
            det.plot(
                *ndtri(np.clip([rates.false_accept, rates.false_reject], floor, 1 - floor)), color=colour
            )
        cmc.plot(RANKS, [100 * np.mean(found.ranks <= rank) for rank in RANKS], color=colour, label=name)
    ticks, labels = ndtri(DET_TICKS / 100), [f"{tick:g}" for tick in DET_TICKS]
    limits = ticks[0] - 0.05, ticks[-1]
    det.plot(limits, limits, ":", color="grey")
    det.set(title="Detection error trade-off", xlabel="Impostors accepted, %", ylabel="Owners refused, %")
    det.set(xticks=ticks, xticklabels=labels, xlim=limits, yticks=ticks, yticklabels=labels, ylim=limits)
    cmc.set(
        title="Cumulative match", xlabel="Rank", ylabel="Owner within that rank, %", xticks=[1, 5, 10, 15, 20]
    )
    for axes in (det, cmc):
        axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def basis_hands(hands: Hands, people: int) -> Figure:
    shape, appearance = hands.silhouettes(), hands.appearances
    components = min(people, ica.MAX_COMPONENTS)
    rows = {
        "ICA1 sources": subspaces.independent_sources(shape, list(range(len(hands.specimens))), components)
        @ shape.axes,
        "ICA2, shape": _mixing(shape, components),
        "ICA2, appearance": _mixing(appearance, components),
        "PCA, appearance": appearance.axes[::-1],
    }
    across = min(PICTURES, *map(len, rows.values()))
    figure, grid = _grid(len(rows) * across, across, height=1.7)
    for row, (label, images) in enumerate(rows.items()):
        grid[row * across].set_ylabel(label)
        for axes, image in zip(grid[row * across :], images[:across], strict=False):
            reach = np.quantile(np.abs(image), 0.998)
            axes.imshow(image.reshape(canvas.SIDE, -1), cmap="gray", vmin=-reach, vmax=reach)
            axes.set(xticks=[], yticks=[])
    return figure


def contour_modes(hands: Hands) -> Figure:
    pca = subspaces.principal_axes(hands.contours, PICTURES)
    figure, grid = _grid(len(pca.components_), PICTURES, height=2.1)
    for number, axes in enumerate(grid):
        step = MODE_REACH * np.sqrt(pca.explained_variance_[number]) * pca.components_[number]
        for sign, colour in ((-1, LATER), (1, IMPOSTOR)):
            points = as_points(pca.mean_ + sign * step)
            axes.plot(points.real, -points.imag, color=colour, linewidth=0.9)
        axes.set(title=f"{number + 1}: {pca.explained_variance_ratio_[number]:.0%}", aspect="equal")
        axes.set_axis_off()
    return figure


def _mixing(span: subspaces.Span, components: int) -> Image:
    """ICA2's basis images, a row each."""
    return np.linalg.pinv(ica.fit_basis(span.coordinates, components).unmixing).T @ span.axes


def _grid(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    down = -(-count // across)
    figure = Figure((WIDTH, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, number + 1) for number in range(count)]
