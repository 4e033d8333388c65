"""Put each free junction where the strokes that end there meet."""

from __future__ import annotations

import numpy as np

from ..runtime.compiler import inlined, kernel
from .code import Noise
from .strokes import KX, KY, LENGTH, Strokes

#: The columns of what a model says about a stroke's end: a unit normal, how far the end should move along it, and the
#: length of border on which that rests.
NORMAL_X, NORMAL_Y, SHIFT, SURE = range(4)
#: A junction moves by at most this share of a corner's leash, and of the shortest stroke there, which must not turn
#: over.
_OF_LEASH, _OF_STROKE = 0.7, 0.37

#: The columns of a junction: its move, its normal equations, the inverse of its leash, and the scale there.
_X, _Y, _XX, _XY, _YY, _TIGHT, _KX, _KY = range(8)


@inlined
def meeting(xx: float, xy: float, yy: float, px: float, py: float, leash: float) -> tuple[float, float]:
    """The move to where some lines meet, from their normal equations. If that is beyond the leash, to between them."""
    x = y = 0.0
    for damping in (1e-9, 0.03, 0.3):
        a, c = xx + damping * (xx + yy), yy + damping * (xx + yy)
        determinant = max(a * c - xy * xy, 1e-300)
        x, y = (c * px - xy * py) / determinant, (a * py - xy * px) / determinant
        if x * x + y * y <= leash * leash:
            return x, y
    share = leash / (x * x + y * y) ** 0.5
    return x * share, y * share


@kernel
def _meet(s: Strokes, noise: Noise, junction: np.ndarray, ends: np.ndarray, sums: np.ndarray) -> None:
    for stroke in range(len(junction)):
        leash = min(_OF_LEASH * noise.leash[stroke], _OF_STROKE * s.plane[stroke, LENGTH])
        for end in range(2):
            n, x, y = junction[stroke, end], ends[stroke, end, NORMAL_X], ends[stroke, end, NORMAL_Y]
            if n >= 0:
                shift = ends[stroke, end, SHIFT]
                for column, value in enumerate((x * shift, y * shift, x * x, x * y, y * y)):
                    sums[n, column] += ends[stroke, end, SURE] * value
                sums[n, _TIGHT] = max(sums[n, _TIGHT], 1.0 / (leash + 1e-150))
                sums[n, _KX], sums[n, _KY] = (
                    max(sums[n, _KX], s.plane[stroke, KX]),
                    max(sums[n, _KY], s.plane[stroke, KY]),
                )
    for n in range(len(sums)):
        x, y = meeting(sums[n, _XX], sums[n, _XY], sums[n, _YY], sums[n, _X], sums[n, _Y], 1.0 / sums[n, _TIGHT])
        sums[n, _X], sums[n, _Y] = x / sums[n, _KX], y / sums[n, _KY]


def junction_moves(s: Strokes, noise: Noise, place: np.ndarray, loose: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The move on the map for each `loose` end of a stroke. Those with one `place` move together."""
    places, number = np.unique(place[loose], return_inverse=True)
    junction, sums = np.full(loose.shape, -1), np.zeros((len(places), _KY + 1))
    junction[loose] = number
    _meet(s, noise, junction, ends, sums)
    return sums[number, :2]
