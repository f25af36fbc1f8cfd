"""Who is this? A likeness between faces that discounts what varies within one person."""

from functools import cached_property

import numpy as np

COMPONENTS = 200  # the leading coefficients that are compared
SHRINK = 0.1  # how far the scatter within people is blended with its average
STRANGERS = 0.95  # the share of strangers that the automatic threshold is set to turn away


class Gallery:
    """The known faces.

    Coefficients are whitened by their scatter within each person, so that lighting and expression
    count for little, and compared by the cosine of their angle. With one photo of each person
    that is the plain cosine. The part of a face that the eigenfaces miss counts towards its length,
    so what is far from all known faces is like none of them.

    Parameters
    ----------
    coefficients, labels, energies
        For each known photo. Its energy is the squared length of its whole caricature.
    """

    def __init__(self, coefficients: np.ndarray, labels: np.ndarray, energies: np.ndarray) -> None:
        self._energies = energies
        self._a = a = coefficients[:, :COMPONENTS]
        self._who = who = np.unique(labels, return_inverse=True)[1]
        sums = np.zeros((who.max() + 1, a.shape[1]))
        np.add.at(sums, who, a)
        within = a - (sums / np.maximum(np.bincount(who), 1)[:, None])[who]
        scatter, axes = np.linalg.eigh(within.T @ within)
        floor = (SHRINK * scatter.sum() + 1e-3 * (a**2).sum()) / max(len(scatter), 1)
        self._whiten = axes * np.sqrt(floor / (scatter + floor))
        self._known = self._directions(a, (a**2).sum(1))

    def likeness(self, coefficients: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """From -1 to 1, for each known photo."""
        return self._directions(coefficients[..., :COMPONENTS], energy) @ self._known.T

    @cached_property
    def threshold(self) -> float:
        """The likeness that few strangers reach, by treating known people in turn as strangers."""
        people = self._who.max() + 1
        if people < 5:
            raise ValueError(
                f"Setting a threshold takes at least 5 known people, and there are {people}. Add "
                "more, or give a likeness between -1 and 1, such as threshold=0.4."
            )
        best = []
        for fold in range(min(people, 10)):
            out = self._who % 10 == fold
            a = self._a - self._a[~out].mean(0)
            energies = self._energies + (a**2 - self._a**2).sum(1)
            others = Gallery(a[~out], self._who[~out], energies[~out])
            best.append(others.likeness(a[out], energies[out]).max(1))
        return float(np.quantile(np.concatenate(best), STRANGERS))

    def _directions(self, a: np.ndarray, energy: np.ndarray) -> np.ndarray:
        white = a @ self._whiten
        square = (white**2).sum(-1) + np.maximum(energy - (a**2).sum(-1), 0)
        return white / np.sqrt(np.maximum(square, 1e-300))[..., None]
