"""What a search minimizes: bits, squared error at a price for each vertex, or the number of vertices."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..geometry.spans import LONGEST_SPAN
from ..runtime.compiler import record

#: A later candidate must win by this share of a vertex, so that rounding cannot break a staircase's many exact ties.
_TIE = 1e-5
#: A shortcut whose error passes this many prices would gain by a split, and so would the longer ones after it.
_WORST_PRICES = 4.0
#: A lone vertex at a distance d from its segment adds at least d cubed over this to the integrated squared error.
_SPIKE = 1.5


class Shortcut(NamedTuple):
    edges: float
    #: Its squared length, its samples' squared offsets, and its edges' weight and evidence.
    radius: float
    squares: float
    weight: float
    evidence: float


class Terms(NamedTuple):
    """What an objective asks on one arc."""

    #: Added for each vertex.
    price: float
    #: A later candidate must win by this much.
    tie: float
    #: A scan ends at a vertex that it cannot pass within `reach`, or once its squared error passes `worst`.
    reach: float
    worst: float


class Objective(Protocol):
    """A `record`."""

    def lookahead_with(self, noise: Any) -> int:
        """How many candidates one scan tries. Not for kernels."""

    def terms_on(self, arc: int) -> Terms: ...

    def cost_of(self, shortcut: Shortcut, noise: Any, arc_size: int, bound: float) -> float: ...


@record
class Bits(NamedTuple):
    """The description length, by the code of the noise."""

    #: Extra bits for each vertex.
    surcharge: float = 0.0

    def lookahead_with(self, noise: Any) -> int:
        return noise.lookahead

    def terms_on(self, arc: int) -> Terms:
        return Terms(self.surcharge, _TIE, math.inf, math.inf)

    def cost_of(self, shortcut: Shortcut, noise: Any, arc_size: int, bound: float) -> float:
        edges, radius, squares, weight, evidence = shortcut
        model, dropped = noise.segment_bits(edges, radius, squares, weight, evidence, arc_size)
        return model + dropped


@record
class Price(NamedTuple):
    """The integrated squared error, and a price for each vertex."""

    #: One for all arcs, or one for each.
    prices: np.ndarray

    def lookahead_with(self, noise: Any) -> int:
        return 24

    def terms_on(self, arc: int) -> Terms:
        price = self.prices[min(arc, len(self.prices) - 1)]
        return Terms(price, _TIE * price, (_SPIKE * _WORST_PRICES * price) ** (1 / 3), _WORST_PRICES * price)

    def cost_of(self, shortcut: Shortcut, noise: Any, arc_size: int, bound: float) -> float:
        return shortcut.squares


def at_price(price: float) -> Price:
    return Price(np.array([price], float))


@record
class Count(NamedTuple):
    """The number of vertices, and among equal numbers the least error."""

    tie: float = 1e-9

    def lookahead_with(self, noise: Any) -> int:
        return 192

    def terms_on(self, arc: int) -> Terms:
        return Terms(0.0, self.tie, math.inf, math.inf)

    def cost_of(self, shortcut: Shortcut, noise: Any, arc_size: int, bound: float) -> float:
        # The errors of a whole span add up to less than one vertex.
        most = shortcut.squares + shortcut.weight * bound**2 + 1e-300
        return 1.0 + shortcut.squares / most / (2 * LONGEST_SPAN)
