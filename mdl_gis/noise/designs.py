"""In doubt, steps are a design: where they are not pixels, they are not noise either.

Noise does not turn sharply and come back to the direction that it had, again and again. A terrace, a walk through
street blocks and a row of hexagons do.
"""

from __future__ import annotations

import math

import numpy as np

from ..geometry.ground import scale_at
from ..geometry.spans import Lines
from ..runtime.compiler import inlined, kernel
from ..runtime.workers import Workers
from .pixels import CORNER

#: The sine up to which two legs are parallel: two degrees, for walls that were drawn by hand.
_PARALLEL = 0.0349
#: A leg that is this much shorter than both its neighbours is a kink, which the description length may drop.
_KINK, _NO_KINK = 20.3, 1e9
#: This many steps in a row are a design. A coast with rounded coordinates often has fewer by chance, and a short row
#: is too little for the description length to flatten anyway.
_FEWEST = 4


@inlined
def _sine(ax: float, ay: float, bx: float, by: float) -> float:
    return abs(ax * by - ay * bx) / math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by) + 1e-300)


@kernel
def _mark(
    lines: Lines,
    pixels: np.ndarray,
    fewest: int,
    kink: float,
    out: np.ndarray,
    corners: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Legs a, b and c follow one another, and b runs from slot `i` to `j`. `fewest` steps in a row are a design.

    `corners` is room for those of a row that is not yet long enough.
    """
    xy, lattice = lines.xy, len(pixels) > 0
    for arc in range(start, stop):
        i = j = k = lines.offsets[arc]
        last, run = lines.offsets[arc + 1] - 1, 0
        ax = ay = bx = by = 0.0
        while k < last:
            (kx, ky), cx, cy = scale_at(lines.ground, xy[k, 1]), 0.0, 0.0
            while k < last:
                dx, dy = (xy[k + 1, 0] - xy[k, 0]) * kx, (xy[k + 1, 1] - xy[k, 1]) * ky
                along = cx * dx + cy * dy
                if abs(cx * dy - cy * dx) > _PARALLEL * along:
                    break
                k, cx, cy = k + 1, cx + dx, cy + dy
            step = abs(ax * cy - ay * cx) < _PARALLEL * abs(ax * cx + ay * cy) and not (lattice and pixels[i] > 0)
            b, a, c = bx * bx + by * by, ax * ax + ay * ay, cx * cx + cy * cy
            run = run + 1 if step and _sine(bx, by, cx, cy) > CORNER and b * kink * kink > min(a, c) else 0
            if 0 < run <= fewest:
                corners[run - 1] = i
            for n in range(fewest if run == fewest else 0):
                out[corners[n]] = True
            out[j] |= run >= fewest
            i, j, ax, ay, bx, by = j, k, bx, by, cx, cy


def drawn_steps(lines: Lines, pixels: np.ndarray, every: bool, workers: Workers) -> np.ndarray:
    """The slots at the corners of steps that lie on no lattice. With `every`, also single steps and kinks."""
    corners = np.zeros(len(lines.xy), bool)
    workers.run(
        _mark,
        lines.offsets,
        lines,
        pixels,
        *((1, _NO_KINK) if every else (_FEWEST, _KINK)),
        corners,
        scratch=lambda: np.empty(_FEWEST, np.int64),
    )
    return corners
