"""Code lengths in bits. docs/method.md gives the reason for each constant.

A segment is a kept vertex and the `dropped` source vertices before it. Its length is a model part, for the vertex,
and a noise part, for what it drops. The search, the summary and the report all call these functions.
"""

from __future__ import annotations

import math

from ..runtime.compiler import frexp, inlined

#: A Gaussian sample costs the logarithm of this many sigmas, in cells.
GAUSSIAN_WIDTH = math.sqrt(2 * math.pi * math.e)
#: A free vertex gives each coordinate in cells of 1/32 of the local step.
STEP_BITS = 5.0
#: An arc's noise level takes 8 bits. It has about one segment for 4 vertices, so a noisy segment's share is this
#: over the arc's vertices. A short arc thus gives too little evidence to call its corners noise.
NOISE_LEVEL_BITS = 8.0 * 4
#: A dropped free vertex lies within this many local steps of its segment.
FREE_REACH = 0.5

#: The least mean squared offset that a staircase has from its line: a diagonal one's.
PIXEL_VARIANCE = 1 / 24
#: How many pixel edges a line crosses for each pixel of its length, over all directions.
EDGES_PER_PIXEL = 4 / math.pi
#: The most independent samples that one straight leg of a staircase gives.
SAMPLES_PER_LEG = 6.0
#: The mean squared offset that rounding explains: from a segment between two corners of a flat staircase.
ROUNDING_VARIANCE = 1 / 8
LATTICE_VERTEX_BITS = 17.0
#: A dropped corner lies within this many pixels of its segment. Not a round number, so that no corner ties with it.
LATTICE_REACH = 2.47
#: The fit may take a segment half a pixel farther, to hold an area.
FITTED_REACH = 2.97


@inlined
def lb(x: float) -> float:
    """The binary logarithm to 1e-9, from the series for artanh, with no call and no branch."""
    mantissa, exponent = frexp(x)
    t = (mantissa - 0.5**0.5) / (mantissa + 0.5**0.5)
    u = t * t
    return (
        exponent
        - 0.5
        + 2 / math.log(2.0) * t * (1.0 + u * (1 / 3 + u * (1 / 5 + u * (1 / 7 + u * (1 / 9 + u * (1 / 11))))))
    )


@inlined
def free_model_bits(dropped: float) -> float:
    """Two coordinates, a flag, and for a run its length m, with chance 1/(4m)."""
    return 2 * STEP_BITS + 1.0 + lb(max(dropped, 1.0)) + 2.0 * min(dropped, 1.0)


@inlined
def offset_bits(variance: float, log_step: float) -> float:
    """One Gaussian offset, in cells. Zero or less means that it lies within a cell."""
    return 0.5 * lb(variance + 1e-300) - log_step + (math.log2(GAUSSIAN_WIDTH) + STEP_BITS)


@inlined
def lattice_noise_bits(pixels: float, legs: float, variance: float) -> float:
    """What the offsets from a segment add to those that a staircase always has.

    Along a long leg the rounding errors repeat one another. There, only offsets beyond rounding cost bits.
    """
    samples = min(pixels, SAMPLES_PER_LEG * legs)
    bits = samples * lb(1.0 + variance / PIXEL_VARIANCE)
    bits += (pixels - samples) * lb(max(variance / ROUNDING_VARIANCE, 1.0))
    return bits / 2
