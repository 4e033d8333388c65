"""Choose each stretch's model: steps on a pixel lattice, or free vertices.

A leg is a straight run of edges, and a staircase is a run of legs in a lattice's directions. A staircase pays for
its own lattice if whole numbers of pixels describe its legs more briefly than free lengths do, and if it has more
steps of one pixel than anyone would draw. Others may use that lattice at no charge: a short one only if the layer
leaves no doubt that it was a raster. A lattice is two pixel vectors, so it may be rotated, sheared or not square, and
it is fitted anew every hundred legs, so it may drift as a reprojected one does.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import TIE, Ground, in_pixels, scale_at
from ..geometry.paths import Paths
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from ..topology.arcs import Arcs, Uses, edge_after
from ..topology.boxtree import OBSTACLES
from ..topology.network import Network
from ..topology.routes import Routes

#: What a square lattice costs to state, what a second pixel size adds, and what a leg that does not fit costs.
LATTICE_BITS, ASPECT_BITS, MISFIT_BITS = 52.0, 12.0, 6.0
_BLOCK, _MOST_LEGS = 96, 144
#: Floor plans, terraces and walks through a grid of streets seldom have more than ten steps in a row.
_FEWEST_STEPS = 11
#: A layer is surely a raster if the staircases that pay have this many steps, and this share of its edges as legs.
_SURE_STEPS, _SURE_SHARE = 4 * _FEWEST_STEPS, 0.02
#: The cosine beyond which legs of one length are hexagons or a zigzag, and not a sheared raster's diagonal.
_OBLIQUE = 0.3
_MOST_KNOWN = 8
#: The sine up to which two legs are parallel, as reprojection leaves them, and the sine of a corner: 25 degrees, which
#: is under the sharpest that a sheared pixel has.
_PARALLEL, CORNER = 0.025, 0.43
#: A leg may miss its whole number of pixels by this many for rounded coordinates, and by this share for drift.
_ROUNDING, _DRIFT = 0.0403, 0.0121
#: The slope up to which a leg of a traced contour lies along an axis or a diagonal.
_ON_COMPASS = 1e-3
#: Two lattices whose pixel vectors differ by less than this share are one.
_SAME_LATTICE = 0.02
#: So many bits for a misfit that a staircase cannot borrow a lattice unless every leg fits.
_NO_MISFIT = 1e4
#: A leg of more pixels than this still fits an integer.
_MOST_STEPS = 1e9
#: The most that a pixel's sides may differ: a square of degrees at 85° of latitude.
_LONGEST_PIXEL = 12.3
_DX, _DY, _START = range(3)
#: The columns of a lattice that was found, after its pixel vectors.
_SAVED, _PATH, _STEPS, _LEGS = range(4, 8)

Lattice = tuple[float, float, float, float]


#: An edge that strays by less than this many pixels runs along a row or a column.
_ON_AXIS = 1e-3


class _Scan(NamedTuple):
    #: Lattices that are paid for: pixel vectors, in rows `known_start[g]` to `known_start[g + 1]` for group `g`.
    known: np.ndarray
    known_start: np.ndarray
    #: For each group, whether short staircases may use them too.
    sure: np.ndarray
    group: np.ndarray
    #: Paths to look at. The first scan leaves it set for those that have a staircase too short to pay.
    pending: np.ndarray
    pixels: np.ndarray
    #: A row for each staircase that pays.
    found: np.ndarray
    legs: np.ndarray


@inlined
def _in_pixels(lattice: Lattice, dx: float, dy: float) -> tuple[float, float]:
    ux, uy, vx, vy = lattice
    cell = ux * vy - uy * vx
    return abs((dx * vy - dy * vx) / cell), abs((ux * dy - uy * dx) / cell)


@inlined
def _leeway(steps: float) -> float:
    """How far a leg may miss its whole number of pixels: rounded coordinates, and drift."""
    return _ROUNDING + _DRIFT * steps


@inlined
def _whole_steps(a: float, b: float) -> float:
    """The leg's whole number of steps along an axis or a diagonal, or 0."""
    steps = float(math.floor(min(max(a, b), _MOST_STEPS) + 0.5))
    miss = max(abs(max(a, b) - steps), min(min(a, b), abs(a - b)))
    return steps if miss <= _leeway(steps) else 0.0


@inner
def _saving(legs: np.ndarray, count: int, lattice: Lattice, misfit: float) -> float:
    """Bits saved by coding k steps with chance 1/(k(k+1)), against free lengths spread evenly over six octaves."""
    odds, bits = 1.0, 0.0
    for leg in range(count):
        a, b = _in_pixels(lattice, legs[leg, _DX], legs[leg, _DY])
        steps = _whole_steps(a, b)
        if steps == 0.0:
            bits -= misfit
        else:
            odds *= max(6 * math.log(2.0) / (2 * _leeway(steps) * (steps + 1)), 1.0)
    return bits + math.log2(odds)


@inner
def _pixel_of(legs: np.ndarray, count: int, first: int) -> tuple[float, float, bool]:
    """From every other leg: the mean step of the shortest ones, and whether any leg is longer than that."""
    least, ux, uy = math.inf, 0.0, 0.0
    for leg in range(first, count - 1, 2):
        length = legs[leg, _DX] * legs[leg, _DX] + legs[leg, _DY] * legs[leg, _DY]
        if length < least:
            least, ux, uy = length, legs[leg, _DX], legs[leg, _DY]
    x, y, total, varied = 0.0, 0.0, 0.0, False
    for leg in range(first, count - 1, 2):
        ratio = (legs[leg, _DX] * ux + legs[leg, _DY] * uy) / least
        steps = float(math.floor(min(abs(ratio), _MOST_STEPS) + 0.5))
        varied |= steps > 1.0
        if steps <= 4.0 and abs(abs(ratio) - steps) <= _leeway(steps):
            sign = 1.0 if ratio > 0.0 else -1.0
            x, y, total = x + sign * legs[leg, _DX], y + sign * legs[leg, _DY], total + steps
    return x / total, y / total, varied


@inner
def _estimate(legs: np.ndarray, count: int, alternating: bool) -> tuple[Lattice, float]:
    """The lattice that saves most on this staircase, net of its own cost. The end legs may be cut short."""
    if alternating:
        ux, uy, u_varied = _pixel_of(legs, count, 1)
        vx, vy, v_varied = _pixel_of(legs, count, 2)
    else:
        ux, uy, vx, u_varied, v_varied = math.inf, 0.0, 0.0, False, False
        for leg in range(1, count - 1):
            ux = min(ux, max(abs(legs[leg, _DX]), abs(legs[leg, _DY])))
        vy = ux
    u, v = math.sqrt(ux * ux + uy * uy), math.sqrt(vx * vx + vy * vy)
    best, most = (ux, uy, vx, vy), 0.0
    climbs = alternating and _climbs(legs, count)
    # A comb whose legs repeat two lengths is no evidence of a grid: "the same again" would code it more briefly.
    if max(u, v) >= _LONGEST_PIXEL * min(u, v) or (alternating and not (climbs or u_varied or v_varied)):
        return best, most
    if abs(ux * vx + uy * vy) > _OBLIQUE * u * v and not (u_varied or v_varied):
        return best, most
    for parts in range(1, 5):
        side = min(u, v) / parts
        lattice, cost = (ux * side / u, uy * side / u, vx * side / v, vy * side / v), LATTICE_BITS + 4 * (parts - 1)
        if parts == 4:
            # Oblong pixels come last, since any even slope would pass for them.
            if not ((u_varied and v_varied) or (most == 0.0 and climbs)):
                break
            lattice, cost = (ux, uy, vx, vy), LATTICE_BITS + ASPECT_BITS
        elif parts > 1 and most > count:
            continue
        saved = _saving(legs, count, lattice, MISFIT_BITS) - cost
        if saved > most + TIE:
            best, most = lattice, saved
    return best, most


@inner
def _climbs(legs: np.ndarray, count: int) -> bool:
    """Whether most legs go the same way as the one before the last, as on a staircase and not on a comb."""
    turns_back = 0
    for leg in range(2, count):
        turns_back += legs[leg, _DX] * legs[leg - 2, _DX] + legs[leg, _DY] * legs[leg - 2, _DY] < 0.0
    return 4 * turns_back < count


@inner
def _steps(legs: np.ndarray, count: int, lattice: Lattice) -> int:
    """Legs of one pixel after which the line goes on as before, along the axis that has more of them."""
    along_u = along_v = 0
    for leg in range(1, count - 1):
        a, b = _in_pixels(lattice, legs[leg, _DX], legs[leg, _DY])
        goes_on = legs[leg - 1, _DX] * legs[leg + 1, _DX] + legs[leg - 1, _DY] * legs[leg + 1, _DY] > 0.0
        if goes_on and _whole_steps(a, b) == 1.0:
            along_u, along_v = along_u + (a > 0.5), along_v + (b > 0.5)
    return max(along_u, along_v)


@inner
def _judge(xy: np.ndarray, routes: Routes, s: _Scan, path: int, count: int, alternating: bool, found: int) -> int:
    """Find this staircase's lattice, if any, and note each edge's length in its pixels."""
    legs, lattice, saved = s.legs, (1.0, 0.0, 0.0, 1.0), 0.0
    if s.pixels[int(legs[count // 2, _START])] > 0.0 and s.pixels[int(legs[0, _START])] > 0.0:
        return found
    if len(s.known):
        group, saved = s.group[path] if len(s.group) else 1, -1.0
        for row in range(s.known_start[group], s.known_start[group + 1]):
            candidate = s.known[row, 0], s.known[row, 1], s.known[row, 2], s.known[row, 3]
            bits = _saving(legs, count, candidate, _NO_MISFIT)
            if bits > saved + TIE:
                lattice, saved = candidate, bits
        if saved < 0.0 or not (s.sure[group] or _steps(legs, count, lattice) >= _FEWEST_STEPS):
            return found
    else:
        if count >= 2 * _FEWEST_STEPS:
            lattice, saved = _estimate(legs, count, alternating)
        evidence = _steps(legs, count, lattice) if saved > 0.0 else 0
        if evidence < _FEWEST_STEPS:
            s.pending[path] = True
            return found
        for column in range(4):
            s.found[found, column] = lattice[column]
        s.found[found, _SAVED], s.found[found, _PATH] = saved, path
        s.found[found, _STEPS], s.found[found, _LEGS] = evidence, count
        found += 1
    for leg in range(count):
        dx, dy = legs[leg, _DX], legs[leg, _DY]
        a, b = _in_pixels(lattice, dx, dy)
        steps, length = _whole_steps(a, b), math.sqrt(a * a + b * b)
        if 0.0 < steps <= 16.0:
            length = steps * (math.sqrt(2.0) if min(a, b) > steps / 2 else 1.0)
        length /= abs(dx) + abs(dy)
        for i in range(int(legs[leg, _START]), int(legs[leg + 1, _START])):
            here, there = routes.place[i], routes.place[i + 1]
            s.pixels[i] = length * (abs(xy[there, 0] - xy[here, 0]) + abs(xy[there, 1] - xy[here, 1]))
    return found


@inlined
def _aligned(ax: float, ay: float, bx: float, by: float, sine: float) -> bool:
    cross = ax * by - ay * bx
    return cross * cross <= sine * sine * (ax * ax + ay * ay) * (bx * bx + by * by)


@inlined
def _on_compass(dx: float, dy: float) -> bool:
    """Along an axis or a diagonal, as the steps of a traced contour are."""
    dx, dy = abs(dx), abs(dy)
    return min(min(dx, dy), abs(dx - dy)) <= _ON_COMPASS * max(dx, dy)


@kernel
def _scan(xy: np.ndarray, routes: Routes, s: _Scan, start: int, stop: int) -> int:
    """Cut each pending route into staircases and judge them. Returns the number of lattices found."""
    legs, place, found = s.legs, routes.place, 0
    for path in range(start, stop):
        if not s.pending[path]:
            continue
        s.pending[path] = False
        i, last = routes.offsets[path], routes.offsets[path + 1] - 1
        count, alternating, compass = 0, True, True
        while count or i < last:
            j, dx, dy = i, 0.0, 0.0
            while j < last:
                ex, ey = xy[place[j + 1], 0] - xy[place[j], 0], xy[place[j + 1], 1] - xy[place[j], 1]
                if not _aligned(dx, dy, ex, ey, _PARALLEL) or dx * ex + dy * ey < 0.0:
                    break
                j, dx, dy = j + 1, dx + ex, dy + ey
            real = dx * dx + dy * dy > 1e-120
            still_alternating, still_compass = alternating and real, compass and real and _on_compass(dx, dy)
            if count and _aligned(legs[count - 1, _DX], legs[count - 1, _DY], dx, dy, CORNER):
                still_alternating = False
            if count > 1 and not _aligned(legs[count - 2, _DX], legs[count - 2, _DY], dx, dy, _PARALLEL):
                still_alternating = False
            legs[count, _DX], legs[count, _DY], legs[count, _START] = dx, dy, i
            if (still_alternating or still_compass) and count < _MOST_LEGS:
                i, count, alternating, compass = j, count + 1, still_alternating, still_compass
                continue
            whole = _BLOCK if count == _MOST_LEGS else count
            if whole > 2:
                found = _judge(xy, routes, s, path, whole, (alternating and not compass) or _square(legs, whole), found)
            if whole < count:
                i, count = int(legs[whole, _START]), 0
            elif not real:
                i, count = j, 0
            else:  # The last leg may also be the first of the next staircase.
                turned = count > 0 and not _aligned(legs[count - 1, _DX], legs[count - 1, _DY], dx, dy, CORNER)
                for column in range(3):
                    legs[0, column], legs[1, column] = legs[count - 1 if turned else count, column], legs[count, column]
                i, count = j, 2 if turned else 1
            alternating = True
            compass = count == 0 or (_on_compass(dx, dy) and _on_compass(legs[0, _DX], legs[0, _DY]))
    return found


@inner
def _square(legs: np.ndarray, count: int) -> bool:
    """Whether all turns are right angles."""
    for leg in range(count - 1):
        if not _aligned(legs[leg, _DX], legs[leg, _DY], -legs[leg + 1, _DY], legs[leg + 1, _DX], _PARALLEL):
            return False
    return True


@kernel
def _onto_edges(uses: Uses, along_routes: np.ndarray, pixels: np.ndarray) -> None:
    """Where two paths disagree on an edge, the finer lattice explains both."""
    for i in range(len(along_routes)):
        if uses.step[i]:
            edge = edge_after(uses, i)
            pixels[edge] = max(pixels[edge], along_routes[i])


@kernel
def _largest_pixels(arcs: Arcs, pixels: np.ndarray, ground: Ground, sizes: np.ndarray, start: int, stop: int) -> None:
    xy = arcs.xy
    for arc in range(start, stop):
        most = 0.0
        for i in range(arcs.offsets[arc], arcs.offsets[arc + 1] - 1):
            kx, ky = scale_at(ground, xy[i, 1])
            length = ((xy[i + 1, 0] - xy[i, 0]) * kx) ** 2 + ((xy[i + 1, 1] - xy[i, 1]) * ky) ** 2
            most = max(most, length / (float(pixels[i]) * pixels[i]) if pixels[i] > 0.0 else math.inf)
        sizes[arc] = math.sqrt(most)


def largest_pixels(arcs: Arcs, pixels: np.ndarray, ground: Ground, workers: Workers) -> np.ndarray:
    """Each arc's longest pixel side on the ground, or infinity if it has a free edge."""
    sizes = np.empty(len(arcs.path))
    workers.run(_largest_pixels, arcs.offsets, arcs, pixels, ground, sizes)
    return sizes


def pixel_area(arcs: Arcs, pixels: np.ndarray, known: Lattice | None) -> float:
    """In the map's units: of the `known` lattice, or else the usual pixel's width times its height."""
    if known is not None:
        return abs(known[0] * known[3] - known[1] * known[2])
    edges = np.flatnonzero((pixels > 0) & ~arcs.last)
    steps = abs(arcs.xy[edges + 1] - arcs.xy[edges])
    sizes, level = np.hypot(*steps.T) / pixels[edges], steps[:, 0] > steps[:, 1]
    return math.prod(float(np.median(sizes[way] if way.any() else sizes)) for way in (level, ~level))


def _commonest(found: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The best few different lattices of each of `count` groups, and the row at which each group starts."""
    u, v = found[:, 0] + 1j * found[:, 1], found[:, 2] + 1j * found[:, 3]
    swap = abs(u.real) * abs(v) < abs(v.real) * abs(u) * (1 - TIE)
    u, v = np.where(swap, v, u), np.where(swap, u, v)
    u, v = np.where(u.real < 0, -u, u), np.where(v.imag < 0, -v, v)
    rows = np.lexsort((v.real, v.imag, u.imag, u.real, -found[:, _SAVED].round(4), groups))
    chosen: list[np.ndarray] = []
    while len(rows) and len(chosen) < _MOST_KNOWN:
        leads = np.diff(groups[rows], prepend=-1) != 0
        chosen.append(rows[leads])
        lead = chosen[-1][leads.cumsum() - 1]
        rows = rows[abs(u[rows] / u[lead] - 1) + abs(v[rows] / v[lead] - 1) > _SAME_LATTICE]
    rows = np.concatenate(chosen)
    rows = rows[groups[rows].argsort(kind="stable")]
    known = np.column_stack([u[rows].real, u[rows].imag, v[rows].real, v[rows].imag])
    return known, groups[rows].searchsorted(np.arange(count + 1))


def on_known_lattice(network: Network, lattice: Lattice) -> np.ndarray:
    """Each edge's length in the pixels that it was traced from, to the half that a strip's seam leaves, or else 0."""
    arcs = network.arcs
    a, b = map(abs, in_pixels(lattice, np.diff(arcs.xy, axis=0, append=arcs.xy[-1:])))
    along_axis = (np.minimum(a, b) < _ON_AXIS) & (network.tree.group != OBSTACLES).repeat(np.diff(arcs.offsets))
    return (np.rint(2 * (a + b)) / 2 * (along_axis & ~arcs.last)).astype(np.float32)


def measure_in_pixels(paths: Paths, network: Network, group: np.ndarray | None, workers: Workers) -> np.ndarray:
    """Each edge's length in pixels, or 0 where its vertices are free. Empty if there is no lattice at all."""
    routes, groups = network.routes, np.empty(0, np.int32) if group is None else group
    pending = np.ones(len(paths.kind), bool) if group is None else group != OBSTACLES
    along_routes = np.zeros(len(routes.place), np.float32)

    def scan(known: np.ndarray, known_start: np.ndarray, sure: np.ndarray, start: int, stop: int) -> np.ndarray:
        found = np.empty(((routes.offsets[stop] - routes.offsets[start]) // (2 * _FEWEST_STEPS - 1) + 1, _LEGS + 1))
        state = _Scan(known, known_start, sure, groups, pending, along_routes, found, np.empty((_MOST_LEGS + 1, 3)))
        return found[: _scan(paths.xy, routes, state, start, stop)]

    of_path = np.ones(len(paths.kind), np.int32) if group is None else group
    edges = np.bincount(of_path, np.diff(routes.offsets))
    nothing_known = np.empty((0, 4)), np.empty(0, np.int64), np.empty(0, bool)
    found = np.concatenate(workers.run(scan, routes.offsets, *nothing_known))
    if not len(found):
        return along_routes[:0]
    owner = of_path[found[:, _PATH].astype(np.int64)]
    steps, legs = (np.bincount(owner, found[:, column], len(edges)) for column in (_STEPS, _LEGS))
    sure = (steps >= _SURE_STEPS) & (legs >= _SURE_SHARE * edges)
    if pending.any():
        workers.run(scan, routes.offsets, *_commonest(found, owner, len(edges)), sure)
    pixels = np.zeros(len(network.arcs.xy), np.float32)
    _onto_edges(network.uses, along_routes, pixels)
    return pixels
