"""A layer that is simplified several times over, each time from an earlier result."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..engine.outcome import Outcome
from ..engine.pipeline import simplify_quietly
from ..engine.source import Hints
from ..geometry.wkb import Wkb
from ..options import Options
from ..values import Distance


class Draft(NamedTuple):
    wkb: Wkb
    #: Each feature's row in the source. The options and the hints are about these features.
    rows: np.ndarray
    options: Options
    hints: Hints

    @classmethod
    def of(cls, wkb: Wkb, options: Options, hints: Hints) -> Draft:
        return cls(wkb, np.arange(len(wkb)), options, hints._replace(layers=hints.layers or [len(wkb)]))

    def run(self, **changes: Any) -> Outcome:
        """`changes` are parsed options."""
        return simplify_quietly(self.wkb, replace(self.options, **changes), self.hints)

    def after(self, outcome: Outcome) -> Draft:
        """The result of a run. Its borders are joined, and its pixel steps are gone."""
        sizes, nothing = [len(rows) for _, rows in outcome.by_layer(self.hints.layers)], Distance(0.0, False)
        options = replace(self.options.for_rows(outcome.rows), snap=nothing, resolution=None)
        return Draft(
            outcome.wkb, self.rows[outcome.rows], options, self.hints._replace(layers=sizes, pixel=None, apart=True)
        )
