"""Fornberg's method (the paper's section 2.3).

N points slide along the boundary until they are the images of the N roots of unity. They are so
when their Fourier series has no term c_k with k <= 0, for it is then the Taylor series of the
inverse map. The points are even on the circle, so few reach the ends of a long shape, and the
series converges slowly there.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...geometry import Boundary
from ...geometry.points import TURN, Array
from ..orthomin import orthomin
from .driver import Diverged, Method, Solution, needs_smooth
from .newton import condition
from .rim import Rim, by_rate, upsample

Curve = Callable[[Array, int], Array]


def _unwanted(z: Array) -> Array:
    """The part of a Fourier series that a Taylor series about the centre does not have."""
    c = np.fft.fft(z)
    c[..., 1 : z.shape[-1] // 2 + 1] = 0
    return np.fft.ifft(c)


def _operator(tangent: Array) -> Callable[[Array], Array]:
    """The normal equations for steps u along the tangents, with the free rotation pinned."""
    e, spin = tangent / np.abs(tangent), np.abs(tangent) / np.linalg.norm(tangent)
    return lambda u: (e.conj() * _unwanted(e * u)).real + (u @ spin)[..., None] * spin / 2


def _speed(s: Array) -> Array:
    """ds/dθ, for parameters s that belong to evenly spaced θ."""
    k = np.fft.fftfreq(len(s), 1 / len(s))
    return 1 + np.fft.ifft(1j * k * np.fft.fft(s - _even(len(s)))).real


def _even(n: int) -> Array:
    return TURN * np.arange(n) / n


def _slide(curve: Curve, s: Array, tol: float) -> tuple[Array, float]:
    """Newton's method for the parameters s of the points, and the size of its last step."""
    n, last = len(s), np.inf
    # The highest frequencies are aliased, and would grow from step to step.
    taper = np.exp(-36 * np.linspace(0, 1, n // 2 + 1) ** 16)
    for _ in range(20):
        z, dz = curve(s, 0), curve(s, 1)
        e = dz / np.abs(dz)
        apply = _operator(e * np.abs(dz * _speed(s)))
        u, _ = orthomin(apply, -(e.conj() * _unwanted(z)).real, tol=1e-4, steps=60)
        moved = _even(n) + np.fft.irfft(taper * np.fft.rfft(s + u / np.abs(dz) - _even(n)))
        step = float(np.abs(moved - s).max())
        if not step < min(0.9 * last, 1):
            break
        s, last = moved, step
        if step < tol:
            break
    return s, last


def _start(curve: Curve, n: int) -> Array | None:
    """Newton's method needs a close guess, so follow the answer as a circle becomes the curve."""
    s = _even(n)
    first = np.mean(curve(s, 0) * np.exp(-1j * s))
    done, stride = 0.0, 0.5
    while stride > 0.004:
        share = min(done + stride, 1)

        def blend(s: Array, k: int, share: float = share) -> Array:
            return share * curve(s, k) + (1 - share) * first * 1j**k * np.exp(1j * s)

        moved, step = _slide(blend, s, 1e-4)
        if step < 0.01 and (np.diff(moved) > 0).all():
            s, done, stride = moved, share, 1.5 * stride
            if done == 1:
                return s
        else:
            stride /= 2
    return None


def solutions(b: Boundary, center: complex, sizes: Sequence[int]) -> Iterator[Solution]:
    rim, s, found = Rim(b), None, False

    def curve(s: Array, k: int) -> Array:
        return rim(s, k) - (0 if k else center - b.origin)

    for n in sizes:
        if s is None:
            s = _start(curve, n) if n <= 4096 else None
        else:
            s = _even(n) + upsample(s - _even(len(s)), n // len(s)).real
        if s is None:
            continue
        s, step = _slide(curve, s, 1e-13)
        fine = _even(4 * n) + upsample(s - _even(n), 4).real
        if step > 0.01:
            s = None
        elif (np.diff(fine, append=fine[0] + TURN) > 0).all() and (speed := _speed(fine)).min() > 0:
            found = True
            yield Solution(
                n, by_rate(rim, fine, 1 / speed), partial(_condition, curve(s, 1) * speed[::4])
            )
    if not found:
        raise Diverged("Its points fell out of order")


def _condition(tangent: Array) -> float:
    return condition(_operator(tangent)(np.eye(len(tangent))))


FORNBERG = Method(
    "fornberg",
    solutions,
    [2**k for k in range(5, 16)],
    needs_smooth,
    "Its Taylor series converges too slowly on a long or deeply dented shape.",
)
