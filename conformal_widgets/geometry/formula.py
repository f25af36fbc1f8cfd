"""A curve given by a formula, copied into polynomial pieces that match it to rounding."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from scipy.interpolate import PPoly

from .points import EPS, TURN, Array, BoundaryError, extent, middle, require_area

Formula = Callable[[Array], Array]

MAX_PIECES = 20_000
_DEGREE = 15
_NODES = (1 - np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)) / 2
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(2 * _NODES - 1, _DEGREE))
_TO_POWERS = np.column_stack(
    [
        np.pad(Chebyshev.basis(k, [0, 1]).convert(kind=Polynomial).coef, (0, _DEGREE - k))
        for k in range(_DEGREE + 1)
    ]
)


def from_formula(z: Formula, dz: Formula | None = None) -> tuple[PPoly, complex, Array]:
    """The pieces of ``z(t) - origin``, that origin, and the parameters of the corners."""
    probe = np.linspace(0, TURN, 97)
    sample = _call(z, probe)
    require_area(sample)
    origin, size = middle(sample), extent(sample)
    noise = EPS * (size + abs(origin))
    if abs(sample[-1] - sample[0]) > 1e-7 * size + 10 * noise:
        raise BoundaryError(
            f"The curve is not closed: z(2*pi) is {abs(sample[-1] - sample[0]):.3g} from z(0). "
            "Make t run once round it from 0 to 2*pi.",
            complex(sample[0]),
        )

    def local(t: Array) -> Array:
        return _call(z, t % TURN) - origin

    start = np.linspace(0, TURN, 17)
    curve = pieces(local, start, noise)
    singular = np.union1d(_kinks(curve, local, size), _stops(curve, size))
    if singular.size:
        singular = _snap(singular, start)
        clear = np.abs(start[1:-1, None] - singular).min(axis=1) > 1e-3
        curve = pieces(local, np.union1d(start[np.r_[True, clear, True]], singular), noise)
    if dz is not None:
        _check_derivative(curve, dz, size)
    return curve, origin, np.union1d(singular, _bends(curve, noise))


def _call(function: Formula, t: Array) -> Array:
    try:
        values = np.asarray(function(t.ravel()), complex)
    except TypeError as error:
        raise BoundaryError(
            f"The curve's function must take an array of t: write it with NumPy ({error})."
        ) from error
    if values.shape != (t.size,):
        raise BoundaryError(
            f"The curve's function returned shape {values.shape} for {t.size} values of t. "
            "It must return one complex number x + 1j*y for each."
        )
    if (bad := ~np.isfinite(values)).any():
        raise BoundaryError(
            f"The curve is NaN or infinite at t = {t.ravel()[bad][0]:.6g}. "
            "Make it finite on all of [0, 2*pi]."
        )
    return values.reshape(t.shape)


def pieces(z: Formula, breaks: Array, noise: float | Formula) -> PPoly:
    """Halve each piece until its Chebyshev series has fallen to the formula's own noise.

    That is a number, or a function of each piece's column of values.
    """
    left, width, before = breaks[:-1], np.diff(breaks), np.array(np.inf)
    starts: list[Array] = []
    series = []
    while len(left):
        if len(left) + sum(map(len, starts)) > MAX_PIECES:
            raise BoundaryError(
                f"The curve is too rough to follow in {MAX_PIECES:,} pieces. "
                "For sampled or noisy data, use Boundary.from_points."
            )
        values = z(left + width * _NODES[:, None])
        c = _TO_CHEBYSHEV @ (values - values[0])
        c[0] += values[0]
        tail = np.abs(c[-3:]).max(axis=0)
        floor = noise(values) if callable(noise) else noise
        floor = floor + EPS * TURN * np.abs(c[1]) / width  # t is rounded too
        stalled = (tail < 300 * floor) & (tail > np.abs(c[-8:-3]).max(axis=0) / 4)
        done = (tail < 2 * floor) | (stalled & (tail > before / 1.5))
        crumb = width < 1e-13
        c[:, crumb] = 0
        c[:2, crumb] = np.array([[0.5, 0.5], [-0.5, 0.5]]) @ values[[0, -1]][:, crumb]
        done |= crumb
        starts.append(left[done])
        series.append(c[:, done])
        half = width[~done] / 2
        left, width = np.r_[left[~done], left[~done] + half], np.r_[half, half]
        before = np.tile(tail[~done], 2)
    order = np.argsort(np.concatenate(starts))
    x = np.r_[np.concatenate(starts)[order], TURN]
    powers = _TO_POWERS @ np.hstack(series)[:, order]
    powers /= np.diff(x) ** np.arange(_DEGREE + 1)[:, None]
    return PPoly(powers[::-1], x, extrapolate="periodic")


def _kinks(curve: PPoly, z: Formula, size: float) -> Array:
    """The points on which the halving closed in: the formula is not smooth there."""
    width = np.diff(curve.x)
    slow = np.abs(curve(curve.x[:-1], 1)) < 1e-2 * size
    narrow = np.flatnonzero(width < np.where(slow, 1e-4, 1e-6))
    groups = np.split(narrow, np.flatnonzero(np.diff(curve.x[narrow]) > 1e-3) + 1)
    k = np.array([g[np.argmin(width[g])] for g in groups if g.size], int)
    t, reach = curve.x[k] + width[k], 4 * width[k]
    if k.size:  # a corner is the point that sticks out farthest
        outward = 2 * z(t) - z(t - 100 * reach) - z(t + 100 * reach)
        for _ in range(12):
            trial = t + reach * np.array([0, -0.25, 0.25, -0.5, 0.5, -0.75, 0.75, -1, 1])[:, None]
            t = trial[((z(trial) - z(t)) * outward.conj()).real.argmax(axis=0), range(len(t))]
            reach = reach / 4
    return t


def _stops(curve: PPoly, size: float) -> Array:
    """The points where a smooth formula comes to rest, as it does at a cusp."""
    t = (curve.x[:-1] + np.diff(curve.x) * np.arange(8)[:, None] / 8).T.ravel()
    speed = np.abs(curve(t, 1))
    slow = speed < 0.3 * np.median(speed)
    t = t[(speed < np.roll(speed, 1)) & (speed <= np.roll(speed, -1)) & slow]
    for _ in range(25 if t.size else 0):
        bend = curve(t, 2)
        step = np.clip((curve(t, 1) / np.where(bend == 0, np.inf, bend)).real, -0.05, 0.05)
        t = t - step
        if np.abs(step).max() < 1e-12:
            break
    return t[np.abs(curve(t, 1)) < 1e-9 * size] % TURN


def _snap(t: Array, breaks: Array) -> Array:
    """One parameter for each cluster, moved onto a break that it all but hits."""
    nearest = breaks[np.abs(t[:, None] - breaks).argmin(axis=1)]
    t = np.unique(np.where(np.abs(t - nearest) < 1e-6, nearest, t) % TURN)
    return t[np.diff(t, prepend=-1) > 1e-5]


def _bends(curve: PPoly, noise: float) -> Array:
    """The breaks at which the tangent jumps by more than noise explains."""
    t, width = curve.x[:-1], np.diff(curve.x)
    leaving, arriving = curve(t, 1), np.roll(curve(np.nextafter(curve.x[1:], 0), 1), 1)
    length = np.minimum(np.abs(leaving) * width, np.abs(arriving) * np.roll(width, 1))
    return t[(np.abs(np.angle(leaving * arriving.conj())) - 1e-7) * length > 1e5 * noise]


def _check_derivative(curve: PPoly, dz: Formula, size: float) -> None:
    t = curve.x[:-1] + 0.37 * np.diff(curve.x)
    miss = np.abs(_call(dz, t) - curve(t, 1)) * np.diff(curve.x)
    if miss.max() > 1e-4 * size:
        raise BoundaryError(
            f"dz is not the derivative of z at t = {t[miss.argmax()]:.4g}. "
            "Correct it, or leave it out."
        )
