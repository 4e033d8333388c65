"""The arithmetic that all codes share."""

from __future__ import annotations

import math

from ..runtime.compiler import frexp, inlined

#: A Gaussian sample costs the logarithm of this many sigmas, in cells.
GAUSSIAN_WIDTH = math.sqrt(2 * math.pi * math.e)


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
