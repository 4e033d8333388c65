"""Which side of a line a point is on, decided exactly: a float test, then error-free arithmetic if that is unsure."""

from __future__ import annotations

import numpy as np

from ..runtime.compiler import inlined, inner

#: Bounds the rounding error of a 2 x 2 determinant of differences, relative to its two products.
_DOUBT = 4e-16
_SPLITTER = 2.0**27 + 1


@inlined
def _sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what rounding took from it."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


@inner
def _product(a: float, b: float) -> tuple[float, float]:
    """The rounded product, and what rounding took from it."""
    a_high, b_high = _SPLITTER * a - (_SPLITTER * a - a), _SPLITTER * b - (_SPLITTER * b - b)
    a_low, b_low, total = a - a_high, b - b_high, a * b
    return total, a_low * b_low - (total - a_high * b_high - a_low * b_high - a_high * b_low)


@inner
def _exact_side(ax: float, ay: float, bx: float, by: float, cx: float, cy: float) -> int:
    """The determinant is six products, so twelve floats exactly. Sum them until the total outweighs the rest."""
    t0, t1 = _product(ax, by)
    t2, t3 = _product(-ax, cy)
    t4, t5 = _product(bx, cy)
    t6, t7 = _product(-bx, ay)
    t8, t9 = _product(cx, ay)
    t10, t11 = _product(-cx, by)
    while True:
        total, rest = t0, 0.0
        for _ in range(11):
            # With no array to index, the terms rotate through the variables.
            total, error = _sum(total, t1)
            t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11 = t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, error
            rest += abs(error)
        if abs(total) > 2.0 * rest or rest == 0.0:
            return 1 if total > 0.0 else -1 if total < 0.0 else 0
        t0 = total


@inlined
def side(ax: float, ay: float, bx: float, by: float, cx: float, cy: float) -> int:
    """1 if c is left of the line from a to b, -1 if it is right of it, 0 if it is on it."""
    left, right = (bx - ax) * (cy - ay), (by - ay) * (cx - ax)
    doubt = _DOUBT * (abs(left) + abs(right))
    if left - right > doubt:
        return 1
    if right - left > doubt:
        return -1
    return 0 if doubt == 0.0 else _exact_side(ax, ay, bx, by, cx, cy)


@inner
def lies_inside(xy: np.ndarray, vertex: int, a: int, b: int) -> bool:
    """Whether the vertex lies on the edge from a to b, and at neither end."""
    ax, ay, bx, by, x, y = xy[a, 0], xy[a, 1], xy[b, 0], xy[b, 1], xy[vertex, 0], xy[vertex, 1]
    return (min(ax, bx) < x < max(ax, bx) or min(ay, by) < y < max(ay, by)) and side(ax, ay, bx, by, x, y) == 0


@inner
def crosses(xy: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    """Whether the segments a-b and c-d cross, at a point that is the end of neither."""
    ax, ay, bx, by, cx, cy, dx, dy = xy[a, 0], xy[a, 1], xy[b, 0], xy[b, 1], xy[c, 0], xy[c, 1], xy[d, 0], xy[d, 1]
    straddles = side(ax, ay, bx, by, cx, cy) * side(ax, ay, bx, by, dx, dy) < 0
    return straddles and side(cx, cy, dx, dy, ax, ay) * side(cx, cy, dx, dy, bx, by) < 0


@inlined
def precedes(ax: float, ay: float, bx: float, by: float) -> bool:
    """The order by X, then Y. It breaks ties without regard to the order of the features."""
    return ax < bx or (ax == bx and ay < by)
