"""The code in which all models state their bits, and the noise that it assumes. docs/models.md gives the reasons."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, kernel
from ..runtime.workers import Workers
from .moments import circle_squares, line_squares, sums_between
from .strokes import KEPT, LENGTH, UNIT, Runs, Strokes, runs_from

#: What a stretch can be. A wall runs along its building's direction or across it.
LINE, ALONG, ACROSS, CIRCLE, CURVE = range(5)
NAMES = "line", "square", "square", "arc", "smooth"
LINE_BITS, WALL_BITS, CIRCLE_BITS = 20.0, 7.0, 36.0
#: A curve's bits: for each number of its spline, and for an end that is no node, or else for its place.
NUMBER_BITS, END_BITS, RING_BITS = 4.5, 4.0, 24.0

#: Offsets that the rounding explains repeat one another, so they cost only this share.
_ROUNDING_SHARE = 0.03
#: The noise's power at long wavelengths, in cubed units: of a clean staircase, and of vertices that were drawn well.
_STAIRS_POWER, _DRAWN_POWER = 0.05, 1 / 300**2
#: Wavering is alike over this many units, and over this many times its own size.
_ALIKE_UNITS, _ALIKE_SIGMAS = 16.0, 4.0
#: The quantile of the chords' leftovers that is taken for the noise, and what a clean staircase has there.
_QUANTILE, _CLEAN = 0.75, 0.014
#: A tolerance counts as noise of this share of it.
_OF_TOLERANCE = 0.3
#: A curve's segments stray this many cells from it, and this many sigmas: on a staircase, and among free vertices,
#: of which far fewer go into each point of the curve.
_SAGITTA_CELLS, _SAGITTA_SIGMAS = 0.072, (0.035, 0.3)
#: By default, free vertices move by at most this share of a step, and these multiples of their rounding and noise.
#: The chords follow a part of the noise, so its estimate is low.
_DRAWN_REACH, _REACH_ROUNDINGS, _REACH_SIGMAS = 0.03, 6.0, 14.0
#: Variances are counted in this many parts of a square unit.
_PARTS = 10211.3


class Noise(NamedTuple):
    """Columns, with a row for each stroke. All are lengths but `per_bit`."""

    #: How far the source wavers around the true line besides its rounding, as a root mean square.
    sigma: np.ndarray
    #: The integrated squared offset that costs one bit.
    per_bit: np.ndarray
    #: How far the source may be off by its rounding: a pixel, or a quarter of a step.
    cell: np.ndarray
    #: The mean chord, which tells how fine the detail is.
    chord: np.ndarray
    #: How far the stroke may move, or infinity, and how far a corner may lie from its place on the source.
    bound: np.ndarray
    leash: np.ndarray
    #: How far a segment may lie off the curve that it stands for: about as far as that curve is uncertain.
    sagitta: np.ndarray


@inlined
def noise_bits(squares: float, rounding: float, per_bit: float) -> float:
    return max(squares - rounding * (1 - _ROUNDING_SHARE), squares * _ROUNDING_SHARE) / per_bit


#: The columns of what a chord leaves: its squared offsets, its rounding, and the variance that neither that nor a
#: bend explains, in square units.
_SQUARES, _ROUNDING, _WAVER = range(3)


@kernel
def _leftovers(s: Strokes, chords: Runs, out: np.ndarray, start: int, stop: int) -> None:
    for n in range(start, stop):
        unit = s.plane[chords.stroke[n], UNIT]
        sums = sums_between(s.samples, chords.first[n], chords.last[n], unit)
        out[n, _SQUARES], out[n, _ROUNDING], out[n, _WAVER] = line_squares(sums), sums[6], math.nan
        if chords.last[n] - chords.first[n] > 7:  # The circle takes three samples' worth of the noise with it.
            variance = circle_squares(sums) / max(sums[0] - 3 * unit, sums[0] / 2) - sums[6] / sums[0]
            out[n, _WAVER] = variance / (unit * unit)
        elif chords.last[n] - chords.first[n] <= 3 and not s.on_lattice[chords.stroke[n]]:
            out[n, _WAVER] = 0.0  # An edge as it was drawn.


def _quantiles(values: np.ndarray, pool: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` pools, or 0 if it has no value."""
    keys = np.sort(pool.astype(np.int64) << 32 | (values * _PARTS).clip(0, 2**31).astype(np.int64))
    starts = keys.searchsorted(np.arange(count + 1, dtype=np.int64) << 32)
    found = np.append(keys, 0)[starts[:-1] + ((np.diff(starts) - 1).clip(0) * _QUANTILE).astype(np.int64)]
    return np.where(np.diff(starts), found & 0xFFFFFFFF, 0) / _PARTS


def estimate(s: Strokes, group: np.ndarray, bound: np.ndarray, amount: np.ndarray | None, workers: Workers) -> Noise:
    """The noise is what the chords leave. `amount` is given if the user chose it: each stroke's tolerance, or 0."""
    chords, unit, length = runs_from(s, s.mark >= KEPT), s.plane[:, UNIT], s.plane[:, LENGTH]
    left = np.empty((len(chords.stroke), _WAVER + 1))
    workers.run(_leftovers, len(left), s, chords, left, weight=8)
    # All staircases of a group come from one raster. Free vertices may each have their own source.
    pool, long = np.where(s.on_lattice, group, group.max() + 1 + np.arange(len(group))), ~np.isnan(left[:, _WAVER])
    waver = _quantiles(left[long, _WAVER], pool[chords.stroke[long]], pool.max() + 1)[pool]
    variance, cell = (waver - _CLEAN * s.on_lattice).clip(0) * unit**2, np.where(s.on_lattice, unit, unit / 4)
    sagitta = _SAGITTA_CELLS * cell + np.where(s.on_lattice, *_SAGITTA_SIGMAS) * np.sqrt(variance)
    sagitta *= np.where(s.between_pixels, 0.5, 1.0)
    if amount is not None:
        dropped = np.maximum(np.bincount(chords.stroke, left[:, _SQUARES]) / length, (_OF_TOLERANCE * amount) ** 2)
        variance, sagitta = np.maximum(variance, dropped), np.maximum(sagitta, 0.6 * np.sqrt(dropped))
    sigma, rounding = np.sqrt(variance), np.bincount(chords.stroke, left[:, _ROUNDING]) / length
    power = np.where(s.on_lattice, _STAIRS_POWER * unit**3, _DRAWN_POWER * unit**3 + 3 * rounding * unit)
    power += variance * (_ALIKE_UNITS * cell + _ALIKE_SIGMAS * sigma)
    if amount is None:  # A mean would hide a small part of a drawn shape.
        reach = _DRAWN_REACH * unit + _REACH_ROUNDINGS * np.sqrt(rounding) + _REACH_SIGMAS * sigma
        bound = np.where(s.on_lattice, bound, np.minimum(bound, reach))
    leash = np.minimum(2 * cell + 3 * sigma, 0.97 * bound)
    chord = length / np.bincount(chords.stroke)
    return Noise(sigma, 2 * math.log(2.0) * power, cell, chord, bound, leash, np.minimum(sagitta, bound / 4))
