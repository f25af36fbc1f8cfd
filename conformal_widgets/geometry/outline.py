"""Bare points into a boundary: which of them are corners, and which sample a curve."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from .boundary import Boundary
from .points import Array, BoundaryError, as_points, distinct, extent, require_area, spans, xy

DENSE = 30  # fewer points than this are a polygon, unless they are known to sample a curve
MAX_CORNERS = 20_000
_GENTLE = np.radians(20)  # a sampled curve turns by less than this at nearly every point
_STAIRCASE = 0.34  # root-mean-square distance from a chain of pixels to the curve behind it


def from_samples(points: ArrayLike, smooth: bool | None = None) -> Boundary:
    """The boundary that points in order describe: sharp at its corners, and smooth elsewhere.

    Rounding, jitter and the staircase of a chain of pixels are not taken for shape.

    Parameters
    ----------
    points
        Complex numbers, or an ``(n, 2)`` array of (x, y).
    smooth
        True makes one smooth curve, and False a polygon, whatever the points suggest.

    Examples
    --------
    >>> arc = np.exp(1j * np.linspace(0, np.pi, 51))
    >>> from_samples(arc)
    Boundary(spline, 2 corners, 2 x 1)
    """
    z = as_points(points)
    z = z[distinct(z)]
    require_area(z)
    if _is_shuffled(z):
        raise BoundaryError(
            "The points are not in order round an outline: most lie far from the point before "
            "them. Export them as a path or contour, not sorted or as a cloud of points."
        )
    if smooth is not None:
        return Boundary.from_points(z) if smooth else _polygon(z)
    try:
        return _from_any(z)
    except BoundaryError:
        if len(z) > 2000:
            raise
        return _polygon(z)  # a curve can cross where the polygon does not


def _from_any(z: Array) -> Boundary:
    if _is_pixel_chain(z):
        return _from_rough(_subdivide(z, 1), _STAIRCASE)
    while len(z) >= 4 * DENSE and _is_scribble(z):
        z = (z[:-1:2] + z[1::2]) / 2
        z = z[distinct(z)]
    step, noise = np.median(np.abs(_sides(z))), _noise(z)
    if 0.03 * step < noise < 0.015 * extent(z) and np.mean(np.abs(_turns(z)) < _GENTLE) > 0.05:
        return _from_rough(_subdivide(z, 4 * step), 1.1 * noise)
    return _from_clean(z, _rounding(z), noise if noise < 0.03 * step else 0)


def _sides(z: Array) -> Array:
    return np.roll(z, -1) - z


def _turns(z: Array) -> Array:
    return np.angle(_sides(z) / np.roll(_sides(z), 1))


def _polygon(z: Array) -> Boundary:
    if len(z) > MAX_CORNERS:
        raise BoundaryError(
            f"The outline has {len(z):,} corners, past the limit of {MAX_CORNERS:,}. "
            "Simplify it, or pass smooth=True."
        )
    return Boundary.polygon(z)


def _is_shuffled(z: Array) -> bool:
    """Whether the path is far longer than a walk from neighbour to neighbour, and doubles back."""
    if len(z) < 8:
        return False
    near = KDTree(xy(z)).query(xy(z[:: len(z) // 2000 + 1]), [3])[0]
    if np.abs(_sides(z)).mean() < 2 * near.mean():
        return False
    if len(z) > MAX_CORNERS:
        return bool(np.abs(_sides(z)).mean() > 0.02 * extent(z))
    try:
        Boundary.polygon(z)  # a comb or a star with long thin teeth is in order
    except BoundaryError:
        return bool(np.abs(_sides(z)).sum() > 4 * extent(z) and _noise(z) > 0.015 * extent(z))
    return False


def _is_pixel_chain(z: Array) -> bool:
    """Whether the points step along a grid of pixels, as contour tracers leave them."""
    step = np.round(2 * _sides(z), 2)  # some tracers pass half-way between pixels
    on_grid = (step == np.round(step)) & (np.round(step**4).imag == 0)
    if np.mean(on_grid) < 0.95 or extent(z) < 12:
        return False
    bends = z[np.abs(_turns(z)) > 0.1]
    if len(bends) <= 16:
        return False
    turn = np.angle(_sides(bends) * np.roll(_sides(bends), 1).conj())
    stair = (np.abs(_sides(bends)) < 2.3) & (turn * np.roll(turn, -1) < 0)
    return bool(stair.mean() > 0.2)


def _is_scribble(z: Array) -> bool:
    """Whether short steps turn every way at random, because they are no longer than the jitter."""
    turn = np.abs(_turns(z))
    is_random = np.histogram(turn, 6, (0, 2 * np.pi / 3))[0].min() > 0.03 * len(z)
    return bool(is_random and np.median(turn) > 0.6 and np.abs(_sides(z)).mean() < 0.03 * extent(z))


def _rounding(z: Array) -> float:
    """The last decimal place to which the points were written, if that is fine enough to tell."""
    size = extent(z)
    for digits in range(int(np.ceil(2 - np.log10(size))), int(12 - np.log10(np.abs(z).max()))):
        scaled = xy(z) * 10.0**digits
        if np.abs(scaled - np.round(scaled)).max() < 1e-3:
            return min(10.0**-digits, 0.03 * float(np.median(np.abs(_sides(z)))))
    return 1e-11 * size


def _noise(z: Array) -> float:
    """The points' scatter across the curve, from how well six neighbours predict each."""
    if len(z) < 2 * DENSE:
        return np.inf
    u = np.r_[0, np.cumsum(np.abs(_sides(z)))]
    i = np.arange(0, len(z), len(z) // 2000 + 1)
    laps, j = np.divmod(i + np.array([-3, -2, -1, 1, 2, 3])[:, None], len(z))
    s = u[j] + laps * u[-1] - u[i]
    weight = np.array(
        [np.prod([s[m] / (s[m] - s[k]) for m in range(6) if m != k], 0) for k in range(6)]
    )
    across = ((weight * (z[j] - z[i])).sum(0) * np.exp(-1j * np.angle(z[j[3]] - z[j[2]]))).imag
    # The lower quartile, because corners spoil the points around them.
    return float(np.quantile(np.abs(across) / np.sqrt(1 + (weight**2).sum(0)), 0.25) / 0.32)


def _subdivide(z: Array, longest: float) -> Array:
    side = _sides(z)
    count = np.ceil(np.abs(side) / max(longest, np.abs(side).sum() / 1e5) - 0.5).clip(1).astype(int)
    k, part = spans(0 * count, count)
    return z[k] + side[k] * part / count[k]


def _from_rough(z: Array, noise: float) -> Boundary:
    """Corners turn as much between short arms as between long ones. A curve turns twice as much."""
    arm = max(2, round(20 * noise / np.abs(np.roll(z, -4) - z).mean() * 4))

    def turn(arm: int) -> Array:
        return np.abs(np.angle((np.roll(z, -arm) - z) * (z - np.roll(z, arm)).conj()))

    near, far = turn(arm), turn(2 * arm)
    score = near + far + 1e-9 * np.arange(len(z)) / len(z)
    peak = score == maximum_filter1d(score, 2 * arm + 1, mode="wrap")
    steady = (far > 0.7) & (far < 1.25 * near) & (turn(3 * arm) < 1.5 * near)
    corners = np.flatnonzero(peak & (near > 0.7) & steady & (len(z) > 16 * arm))
    for factor in (1, 0.5, 2):  # a loose fit can cross in a neck, and a tight one can loop
        try:
            return Boundary.from_points(z, factor * noise, corners=corners)
        except BoundaryError as error:
            crossing = error
    raise crossing


def _from_clean(z: Array, rounding: float, noise: float) -> Boundary:
    length = np.abs(_sides(z))
    blur = rounding + 4 * noise
    turn = _turns(z)
    sharp = _corners(turn, 3 * blur / np.minimum(length, np.roll(length, 1)), length)
    keep = np.ones(len(z), bool)
    ends = np.flatnonzero(sharp)
    for a, b in zip(ends, np.r_[ends[1:], ends[:1] + len(z)], strict=True):
        inner = np.arange(a + 1, b) % len(z)
        chord = z[b % len(z)] - z[a]
        if (np.abs(((z[inner] - z[a]) * chord.conjugate()).imag) < 1.5 * blur * abs(chord)).all():
            keep[inner] = False
        elif np.count_nonzero(np.abs(turn[inner]) > 1e-9) < 5:
            sharp[inner] = True
    crumbs = sharp & np.roll(sharp, -1) & (length < 0.005 * extent(z))
    if crumbs.sum() > 16 and sharp.mean() < 0.3:  # rough only in places, as a grey-level contour is
        step = np.median(length)
        return _from_rough(_subdivide(z, 4 * step), 0.12 * step)
    bends = keep & (np.abs(turn) > 1e-9)
    if np.count_nonzero(bends & ~sharp) < (DENSE if ends.size == 0 else max(12, 2 * sharp.sum())):
        return _polygon(z[keep])
    z, sharp = _brace_straight_sides(z[keep], sharp[keep])
    exact = len(z) <= 400 and blur < 0.02 * np.median(length)
    smoothing = 0 if exact else max(0.35 * rounding, 1.3 * noise, 1e-8 * extent(z))
    return Boundary.from_points(z, smoothing, corners=np.flatnonzero(sharp))


def _corners(turn: Array, doubt: Array, length: Array) -> Array:
    """Which turns stand out from their neighbours by more than `doubt` explains."""
    size = np.abs(turn)
    sure = size - doubt
    span = length + np.roll(length, 1)
    # On a curve, a turn follows its neighbours', in proportion to the length that it spans.
    expected = [np.roll(size, k) * np.maximum(span / np.roll(span, k), 1) for k in (-1, 1)]
    sharp = (sure > np.radians(2)) & (sure > 4 * np.maximum(*expected))
    steep = sure > _GENTLE
    if steep.all():
        return steep
    starts, stops = (np.flatnonzero(steep & ~np.roll(steep, k)) for k in (1, -1))
    for a, b in zip(starts, np.roll(stops, -int(steep[0] and steep[-1])), strict=True):
        run = np.arange(a - 2, a + (b - a) % len(turn) + 3) % len(turn)
        sharp[run[2:-2]] = not _is_tight_bend(turn[run], span[run])
    return sharp


def _is_tight_bend(turn: Array, span: Array) -> bool:
    """Whether steep turns, given with two more on each side, build up as at an airfoil's nose."""
    top = 2 + np.argmax(np.abs(turn[2:-2]))
    curvature = turn / span * np.sign(turn[top])
    abrupt = (np.abs(turn[[2, -3]]) > 8 * np.abs(turn[[1, -2]])).any()
    if abs(turn[top]) > 2.3 or abrupt or (curvature[2:-2] < 0).any():
        return False
    for side in (curvature[top:], curvature[top::-1]):
        builds_up = side[1] > max(side[0] / 10, min(side[0] / 2.5, 1.5 * side[2]))
        if not builds_up or (side[1:-1] < side[:-2] / 10).any():
            return False
    return True


def _brace_straight_sides(z: Array, sharp: Array) -> tuple[Array, Array]:
    """Add points along each long side that runs into a fine curve, or the spline would bow it."""
    side = _sides(z)
    length = np.abs(side)
    curvature = np.abs(_turns(z)) / (length + np.roll(length, 1))
    first = (length > 3 * np.roll(length, 1)) & (curvature < np.roll(curvature, 1) / 2.5)
    last = (length > 3 * np.roll(length, -1)) & (
        np.roll(curvature, -1) < np.roll(curvature, -2) / 2.5
    )
    straight = (first | sharp) & (last | np.roll(sharp, -1)) & ~(sharp & np.roll(sharp, -1))
    places, added = [], []
    for k in np.flatnonzero(straight):
        step = min(length[k - 1], length[(k + 1) % len(z)]) / length[k]
        share = np.cumsum(step * 1.3 ** np.arange(100))
        share = share[share < 0.45]
        added += list(z[k] + side[k] * np.r_[share, 1 - share[::-1]])
        places += [k + 1] * (2 * len(share))
    at = np.array(places, int)
    return np.insert(z, at, added), np.insert(sharp, at, False)
