"""ICA2, the papers' matcher: independent coefficients of silhouette and texture, compared by cosine."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiosk.matching.template import SILHOUETTE_UNIT, TEXTURE_UNIT, UNSEEN

MAX_COMPONENTS = 200  # the papers' best
SILHOUETTE_WEIGHT = 6.0  # gives the outline about two thirds of the texture's variance
Vectors = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Basis:
    mean: Vectors
    unmixing: Vectors  # components by pixels

    def project(self, vectors: Vectors) -> Vectors:
        """Coefficients of unit length, so that a dot product is a cosine."""
        coefficients = _centred(vectors, self.mean) @ self.unmixing.T
        return coefficients / (np.linalg.norm(coefficients, axis=-1, keepdims=True) + 1e-12)


def appearance(records: NDArray[Any]) -> Vectors:
    """One row of pixels for each of the stacked templates. What was off the scan is NaN."""
    stored = np.hstack([records["texture"], records["silhouette"]])
    pixels = np.where(stored == UNSEEN, np.float32("nan"), stored)
    texture, silhouette = np.hsplit(pixels, [records["texture"].shape[1]])
    texture /= TEXTURE_UNIT
    silhouette *= SILHOUETTE_WEIGHT / SILHOUETTE_UNIT
    return pixels


def fit_basis(vectors: Vectors, components: int) -> Basis:
    """PCA, then FastICA. Ask for no more components than people: the rest would tell only scans apart."""
    from sklearn.decomposition import PCA, FastICA
    from sklearn.exceptions import ConvergenceWarning

    pca = PCA(min(components, MAX_COMPONENTS, len(vectors) - 1), svd_solver="randomized", random_state=0)
    mean = np.nansum(vectors, axis=0) / np.maximum(np.count_nonzero(~np.isnan(vectors), axis=0), 1)
    mean = mean.astype(np.float32)
    scores = pca.fit_transform(_centred(vectors, mean))
    spread = np.sqrt(pca.explained_variance_ + 1e-6)
    with warnings.catch_warnings():
        # FastICA only rotates the whitened scores, and no rotation changes a cosine.
        warnings.simplefilter("ignore", ConvergenceWarning)
        ica = FastICA(whiten=False, max_iter=20, random_state=0).fit((scores / spread).astype(np.float64))
    unmixing = ica.components_ @ (pca.components_ / spread[:, None])
    return Basis(mean, unmixing.astype(np.float32))


def _centred(vectors: Vectors, mean: Vectors) -> Vectors:
    """What was not seen is taken to be average, so that only the rest speaks."""
    centred = vectors - mean
    centred[np.isnan(centred)] = 0
    return centred
