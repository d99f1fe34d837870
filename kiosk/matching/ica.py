"""ICA2, the papers' matcher: independent coefficients of silhouette and texture, compared by cosine."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiosk.matching.template import TEXTURE_UNIT

MAX_COMPONENTS = 200  # the papers' best
SILHOUETTE_WEIGHT = 6.0  # gives the outline about two thirds of the texture's variance
Vectors = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Basis:
    mean: Vectors
    unmixing: Vectors  # components by pixels

    def project(self, vectors: Vectors) -> Vectors:
        """Coefficients of unit length, so that a dot product is a cosine."""
        coefficients = (vectors - self.mean) @ self.unmixing.T
        return coefficients / (np.linalg.norm(coefficients, axis=-1, keepdims=True) + 1e-12)


def appearance(records: NDArray[Any]) -> Vectors:
    """One row of pixels for each of the stacked templates."""
    texture = records["texture"] * np.float32(1 / TEXTURE_UNIT)
    return np.hstack([texture, records["silhouette"] * np.float32(SILHOUETTE_WEIGHT / 255)])


def fit_basis(vectors: Vectors, components: int) -> Basis:
    """PCA, then FastICA. Ask for no more components than people: the rest would tell only scans apart."""
    from sklearn.decomposition import PCA, FastICA
    from sklearn.exceptions import ConvergenceWarning

    pca = PCA(min(components, MAX_COMPONENTS, len(vectors) - 1), svd_solver="randomized", random_state=0)
    scores = pca.fit_transform(vectors)
    spread = np.sqrt(pca.explained_variance_ + 1e-6)
    with warnings.catch_warnings():
        # FastICA only rotates the whitened scores, and no rotation changes a cosine.
        warnings.simplefilter("ignore", ConvergenceWarning)
        ica = FastICA(whiten=False, max_iter=20, random_state=0).fit((scores / spread).astype(np.float64))
    unmixing = ica.components_ @ (pca.components_ / spread[:, None])
    return Basis(pca.mean_.astype(np.float32), unmixing.astype(np.float32))
