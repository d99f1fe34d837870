"""PCA and ICA1. ICA2 is the door's own, in `kiosk.matching.ica`."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.decomposition import PCA, FastICA
from sklearn.exceptions import ConvergenceWarning

from kiosk.matching.ica import Vectors

ICA1_ITERATIONS = 40
ICA1_PIXELS = 40  # sampled for each source; FastICA's time grows with them


@dataclass(frozen=True, eq=False)
class Span:
    """Images as coordinates in the space that they span, which has a few hundred dimensions and not 40,000.

    Every distance and angle is kept, so a fit on the coordinates is the fit on the images, and far quicker.
    """

    coordinates: Vectors  # a row for each image
    axes: Vectors  # orthonormal rows of pixels, the one with the most variance last

    @classmethod
    def of(cls, images: Vectors) -> "Span":
        centred = images - images.mean(axis=0)
        energies, mixes = np.linalg.eigh((centred @ centred.T).astype(np.float64))
        real = energies > 1e-7 * energies[-1]
        lengths, mixes = np.sqrt(energies[real]), mixes[:, real]
        return cls((mixes * lengths).astype(np.float32), (mixes / lengths).T.astype(np.float32) @ centred)

    @cached_property
    def telling_pixels(self) -> Vectors:
        """The axes at the pixels that differ between images, in a seeded order. Most never do."""
        varying = np.flatnonzero(np.abs(self.axes[-1]) > 1e-7)
        return self.axes[:, np.random.default_rng(0).permutation(varying)]


def principal_axes(vectors: Vectors, components: int) -> PCA:
    return PCA(min(components, len(vectors) - 1, vectors.shape[1]), svd_solver="full").fit(vectors)


def independent_sources(span: Span, training: list[int], components: int) -> Vectors:
    """ICA1: source images that are independent from pixel to pixel, as rows in the span's coordinates."""
    axes = principal_axes(span.coordinates[training], components).components_
    sample = axes @ span.telling_pixels[:, : ICA1_PIXELS * len(axes)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # any unmixing spans the same space
        ica = FastICA(max_iter=ICA1_ITERATIONS, whiten_solver="eigh", random_state=0).fit(sample.T)
    return ica.components_ @ axes


def mixing_coefficients(vectors: Vectors, sources: Vectors) -> Vectors:
    """Equation 14: how much of each source makes up each image."""
    return vectors @ np.linalg.pinv(sources)
