"""How far each segment of a solution lies from its source."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at, scales, squared_distance
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from ..topology.arcs import Arcs
from ..topology.solution import Solution


class Deviations(NamedTuple):
    """Columns, with a row for each segment. Lengths are on the ground."""

    source_length: np.ndarray
    #: The source's distance from the segment: root mean square, mean and largest.
    scale: np.ndarray
    mean: np.ndarray
    largest: np.ndarray


class _Segments(NamedTuple):
    #: The vertex at which each starts, and the slots at or around its ends.
    starts: np.ndarray
    spans: np.ndarray
    #: For each vertex: where it stands, and the point of the source that it stands for.
    to: np.ndarray
    anchors: np.ndarray


@kernel
def _measure(xy: np.ndarray, ground: Ground, s: _Segments, out: Deviations, start: int, stop: int) -> None:
    for n in range(start, stop):
        vertex, first, last = s.starts[n], s.spans[n, 0], s.spans[n, 1]
        ax, ay, bx, by = s.to[vertex, 0], s.to[vertex, 1], s.to[vertex + 1, 0], s.to[vertex + 1, 1]
        length = squares = total = most = before = side_before = px = py = 0.0
        for k in range(first, last + 1):
            end = vertex if k == first else vertex + 1
            x, y = (xy[k, 0], xy[k, 1]) if first < k < last else (s.anchors[end, 0], s.anchors[end, 1])
            kx, ky = scale_at(ground, y)
            ux, uy, dx, dy = (x - ax) * kx, (y - ay) * ky, (bx - ax) * kx, (by - ay) * ky
            here, side = math.sqrt(squared_distance(ux, uy, dx, dy)), dx * uy - dy * ux
            if k > first:
                step = math.sqrt(((x - px) * kx) ** 2 + ((y - py) * ky) ** 2)
                crosses = side * side_before < 0.0 and here + before > 0.0
                squares += step * (before**2 + here**2 + (-before if crosses else before) * here) / 3
                total += step * ((before**2 + here**2) / (before + here) if crosses else before + here) / 2
                length += step
            most, before, side_before, px, py = max(most, here), here, side, x, y
        out.source_length[n], out.largest[n] = length, most
        out.scale[n], out.mean[n] = math.sqrt(squares / max(length, 1e-300)), total / max(length, 1e-300)


def deviations(source: Arcs, ground: Ground, solution: Solution, starts: np.ndarray, workers: Workers) -> Deviations:
    """Of the segments that leave the vertices `starts`."""
    spans, out = np.c_[solution.slot[starts], solution.reached[starts + 1]], Deviations(*np.empty((4, len(starts))))
    segments = _Segments(starts, spans, solution.xy, solution.anchors(source))
    workers.run(_measure, np.append(0, (spans[:, 1] - spans[:, 0]).cumsum()), source.xy, ground, segments, out)
    return out


class Spot(NamedTuple):
    """Where a segment is farthest from its source."""

    #: The point on the source, and the nearest one on the segment.
    before: np.ndarray
    after: np.ndarray
    #: Half the width and height of a close-up that is square on the ground.
    reach: np.ndarray


def farthest(source: Arcs, ground: Ground, solution: Solution, start: int) -> Spot:
    anchors, (a, b) = solution.anchors(source)[start : start + 2], solution.xy[start : start + 2]
    points = np.r_[anchors, source.xy[solution.slot[start] + 1 : solution.reached[start + 1]]]
    scale = scales(ground, points[:, 1])
    away, along = (points - a) * scale, (b - a) * scale
    share = ((away * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-300)).clip(0, 1)
    distance = np.hypot(*(away - share[:, None] * along).T)
    n = distance.argmax()
    # Wide enough for the segment, if the gap can then still be seen.
    half = np.clip(0.8 * np.hypot(*along[n]), 6 * distance[n], 14 * distance[n]) or np.hypot(*along[n]) or 1.0
    return Spot(points[n], a + share[n] * (b - a), half / scale[n])
