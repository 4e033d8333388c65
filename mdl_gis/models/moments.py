"""Sums over a run of samples, and the line and the circle that fit them. Each step is a mass at its middle."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.compiler import inlined, inner
from .strokes import ROUNDING, STEP, X, Y

#: The sums of 1, x, y, xx, xy, yy and of the rounding, and for circles those of qx, qy and qq, where q is xx + yy.
Sums = tuple[float, float, float, float, float, float, float, float, float, float]
NO_SUMS = (0.0,) * 10
#: A curve is the points at which a q + b x + c y + d is 0, around an origin. It is scaled so that this is a distance
#: nearby. A line has a = 0.
Curve = tuple[float, float, float, float]


@inlined
def with_mass(s: Sums, x: float, y: float, w: float, rounding: float) -> Sums:
    wx, wy, q = w * x, w * y, x * x + y * y
    return (
        *(s[0] + w, s[1] + wx, s[2] + wy, s[3] + wx * x, s[4] + wx * y, s[5] + wy * y, s[6] + w * rounding),
        *(s[7] + wx * q, s[8] + wy * q, s[9] + w * q * q),
    )


@inlined
def with_step(s: Sums, samples: np.ndarray, row: int, origin: int, share: float) -> Sums:
    """Add this share of the step that leaves the row, as seen from the sample `origin`."""
    x = (samples[row, X] + samples[row + 1, X]) / 2 - samples[origin, X]
    y = (samples[row, Y] + samples[row + 1, Y]) / 2 - samples[origin, Y]
    return with_mass(s, x, y, share * samples[row, STEP], samples[row, ROUNDING])


@inner
def sums_between(samples: np.ndarray, first: int, last: int, trim: float) -> Sums:
    """As seen from the first sample. What lies within `trim` of an end, but a third at most, hardly counts."""
    sums, length, passed = NO_SUMS, 0.0, 0.0
    for row in range(first, last if trim > 0.0 else first):
        length += samples[row, STEP]
    trim = min(trim, length / 3)
    for row in range(first, last):
        step = samples[row, STEP]
        inside = (min(passed + step, length - trim) - max(passed, trim)) / step if trim > 0.0 else 1.0
        sums, passed = with_step(sums, samples, row, first, max(inside, 0.02)), passed + step
    return sums


@inlined
def spread(s: Sums) -> tuple[float, float, float]:
    """The squared offsets from a line at the angle t through the centre are mean - c cos 2t - s sin 2t."""
    each = 1.0 / s[0]
    xx, yy = s[3] - s[1] * s[1] * each, s[5] - s[2] * s[2] * each
    return (xx + yy) / 2, (xx - yy) / 2, s[4] - s[1] * s[2] * each


@inlined
def line_squares(s: Sums) -> float:
    mean, cosine, sine = spread(s)
    return max(mean - math.sqrt(cosine * cosine + sine * sine), 0.0)


@inner
def line_along(s: Sums, cosine: float, sine: float) -> Curve:
    """The line through the centre whose doubled angle has this direction."""
    size = math.sqrt(cosine * cosine + sine * sine)
    dx, dy = (size + cosine + 1e-150, sine) if cosine >= 0.0 else (sine, size - cosine)
    size = math.sqrt(dx * dx + dy * dy)
    return 0.0, -dy / size, dx / size, (dy * s[1] - dx * s[2]) / size / s[0]


@inlined
def _centred(s: Sums) -> tuple[float, float, float, float, float, float]:
    """The means of xx, xy, yy, qx and qy around the centre, and the variance of q."""
    each = 1.0 / s[0]
    x, y = s[1] * each, s[2] * each
    xx, xy, yy, q = s[3] * each - x * x, s[4] * each - x * y, s[5] * each - y * y, (s[3] + s[5]) * each
    qx, qy = s[7] * each - q * x, s[8] * each - q * y
    qq = s[9] * each - q * q - 4 * (x * qx + y * qy) + 4 * (x * x * xx + 2 * x * y * xy + y * y * yy)
    return xx, xy, yy, qx - 2 * (x * xx + y * xy), qy - 2 * (x * xy + y * yy), qq


@inlined
def _least_root(xx: float, xy: float, yy: float, qx: float, qy: float, qq: float, guess: float) -> float:
    """One step of Newton's towards the mean squared offset from Taubin's circle, an eigenvalue."""
    a, b, c = xx - guess, yy - guess, qq - 4 * (xx + yy) * guess
    value = c * (a * b - xy * xy) - qx * qx * b - qy * qy * a + 2 * qx * qy * xy
    slope = 4 * (xx + yy) * (a * b - xy * xy) + c * (a + b) - qx * qx - qy * qy
    return guess + max(value, 0.0) / max(slope, 1e-300)


@inlined
def circle_squares(s: Sums) -> float:
    xx, xy, yy, qx, qy, qq = _centred(s)
    return s[0] * _least_root(xx, xy, yy, qx, qy, qq, 0.0)


@inner
def circle(s: Sums) -> Curve:
    xx, xy, yy, qx, qy, qq = _centred(s)
    root = 0.0
    for _ in range(4):
        root = _least_root(xx, xy, yy, qx, qy, qq, root)
    a = (xx - root) * (yy - root) - xy * xy
    b, c = qy * xy - qx * (yy - root), qx * xy - qy * (xx - root)
    size = max(math.sqrt(b * b + c * c + 4 * a * a * (xx + yy)), 1e-300)
    a, b, c, x, y = a / size, b / size, c / size, s[1] / s[0], s[2] / s[0]
    return a, b - 2 * a * x, c - 2 * a * y, a * (x * x + y * y - xx - yy) - b * x - c * y


@inlined
def offset_from(curve: Curve, x: float, y: float) -> tuple[float, float, float]:
    """How far the point lies off the curve, and the unit vector in which that grows."""
    a, b, c, d = curve
    gx, gy = 2 * a * x + b, 2 * a * y + c
    size = max(math.sqrt(gx * gx + gy * gy), 1e-150)
    return 2 * (a * (x * x + y * y) + b * x + c * y + d) / (1.0 + size), gx / size, gy / size
