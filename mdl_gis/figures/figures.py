"""What a run did, for each segment, each feature and the layer. A figure is worked out only when it is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..engine.outcome import Outcome
from ..geometry.arrays import owners, owners_of
from ..geometry.ground import scales
from ..geometry.paths import HAS_Z, LINE, SHELL, flatten, values_at
from ..geometry.sizes import area_signs, sizes
from ..noise.costs import Costs, costs_of
from ..runtime.workers import Workers
from ..search.objectives import Bits
from ..search.shortest import search
from ..topology.noding import crossing_routes
from ..topology.solution import Solution
from .deviations import Deviations, Spot, deviations, farthest
from .summary import Summary

#: A segment is exact if the source lies within this share of its length, which is rounding.
_EXACT = 1e-9
#: Pixel sizes are told from a sample of this many edges. Those within this factor are one size, and a size that fewer
#: than this share of the edges have is not named.
_SAMPLE_EDGES, _SAME_SIZE, _RARE = 50_000, 1.1, 0.03
#: Extra bits per vertex at which the curve of description lengths is sampled.
_SURCHARGES = (-13.0, -10.0, -7.0, -5.0, -3.0, -1.5, 0.0, 2.0, 5.0, 10.0, 25.0, 100.0)


class Outlines(NamedTuple):
    """Lines to draw."""

    offsets: np.ndarray
    xy: np.ndarray


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.divide(after - before, before, out=np.zeros(np.shape(before)), where=before != 0)


class Figures:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome, self.options = outcome, outcome.options
        self.problem, self.solution = outcome.solved.problem, outcome.solved.solution

    @cached_property
    def _vertices_after(self) -> np.ndarray:
        outcome = self.outcome
        counts = self._by_feature(np.diff(outcome.vertices.offsets)).astype(np.int64)
        if len(outcome.closed):  # Their repair has changed them since.
            layer = flatten(outcome.wkb, len(outcome.wkb), Workers(1))
            counts[outcome.rows] = np.diff(layer.paths.offsets[layer.first_path])
        return counts

    def _climb(self, offsets: np.ndarray, origin: np.ndarray) -> float:
        """All that the lines rise, through these source vertices."""
        paths, count = self.problem.layer.paths, self.problem.paths
        lines = (paths.kind[:count] == LINE) & (paths.dimensions[:count] & HAS_Z > 0)
        if not np.count_nonzero(lines):
            return 0.0
        path = owners(offsets)
        heights, path = values_at(paths, path[lines[path]], origin[lines[path]], HAS_Z), path[lines[path]]
        known = np.isfinite(heights)
        return float(np.diff(heights[known])[np.diff(path[known]) == 0].clip(0).sum())

    def _starts_in(self, solution: Solution) -> np.ndarray:
        """The vertex at which each distinct segment starts. The obstacles' arcs come last, and are left out."""
        arcs = self.problem.network.arcs.path.searchsorted(self.problem.paths)
        return np.flatnonzero(~solution.last[: solution.offsets[arcs]])

    @cached_property
    def starts(self) -> np.ndarray:
        return self._starts_in(self.solution)

    @cached_property
    def spans(self) -> np.ndarray:
        """For each segment, the slots at which its two ends lie, or before which they do."""
        return self.solution.reached[np.c_[self.starts, self.starts + 1]]

    @cached_property
    def _arc(self) -> np.ndarray:
        return owners(self.solution.offsets)[self.starts]

    @cached_property
    def measured(self) -> Deviations:
        with Workers(self.options.threads) as workers:
            return deviations(self.problem.network.arcs, self.problem.units.ground, self.solution, self.starts, workers)

    @cached_property
    def _modelled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The segments at which a model beat the chords, their strokes, and their names."""
        winners, position = self.outcome.solved.winners, self.solution.slot + self.solution.along
        if winners is None:
            return np.empty(0, int), np.empty(0, int), np.empty(0, str)
        return winners.at((position[self.starts] + position[self.starts + 1]) / 2)

    @cached_property
    def costs(self) -> Costs:
        """A model that beat the chords stated its bits for a whole stroke. Its segments share them by length."""
        winners, (rows, stroke, _) = self.outcome.solved.winners, self._modelled
        with Workers(self.options.threads) as workers:
            costs = costs_of(self.problem.lines(), self.problem.noises, self.spans, workers)
        if winners is not None:
            lengths = self.measured.source_length[rows]
            shares = lengths / np.maximum(np.bincount(stroke, lengths)[stroke], 1e-300)
            costs.model_bits[rows], costs.noise_bits[rows] = winners.bits()[:, stroke] * shares
        return costs

    def _model_names(self) -> np.ndarray:
        """A chord is named by its noise, or is exact if it loses nothing."""
        measured, noises, (rows, _, modelled) = self.measured, self.problem.noises, self._modelled
        exact = (np.diff(self.spans).ravel() == 1) | (measured.largest <= _EXACT * measured.source_length)
        names = np.array([*(noise.title() for noise in noises), "exact"], "U7")[np.where(exact, -1, self.costs.noise)]
        names[rows] = modelled
        return names

    @cached_property
    def segments(self) -> dict[str, np.ndarray]:
        """Columns with a row for each distinct output segment."""
        (x0, y0), (x1, y1) = self.solution.xy[self.starts].T, self.solution.xy[self.starts + 1].T
        return {
            "x0": x0,
            "y0": y0,
            "x1": x1,
            "y1": y1,
            "feature": self.problem.layer.paths.feature[self.problem.network.arcs.path[self._arc]],
            "model": self._model_names(),
            "scale": self.measured.scale,
            "deviation": self.measured.largest,
            "bits": self.costs.model_bits + self.costs.noise_bits,
            "dropped": self.spans[:, 1] - self.solution.slot[self.starts] - 1,
        }

    def _by_feature(self, of_paths: np.ndarray) -> np.ndarray:
        problem = self.problem
        return np.bincount(problem.layer.paths.feature[: problem.paths], of_paths, problem.features)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """Each feature's length and area, before and after."""
        problem, chosen, paths = self.problem, self.outcome.vertices, self.problem.layer.paths
        kind, ground, offsets = paths.kind[: problem.paths], problem.units.ground, paths.offsets[: problem.paths + 1]
        with Workers(self.options.threads) as workers:
            before = sizes(paths.xy, np.arange(offsets[-1], dtype=np.int32), offsets, ground, workers)
            after = sizes(chosen.xy, chosen.row, chosen.offsets, ground, workers)
        sign = area_signs(kind)
        found = np.array(
            [[self._by_feature(length), self._by_feature(sign * area)] for length, area in (before, after)]
        )
        if self.outcome.removal is not None:
            found[0, 1] = self.outcome.removal.areas
        return found

    @cached_property
    def _vertices_before(self) -> np.ndarray:
        if self.outcome.removal is not None:
            return self.outcome.removal.vertices
        return self._by_feature(np.diff(self.problem.layer.paths.offsets[: self.problem.paths + 1])).astype(np.int64)

    def _removed(self) -> dict[str, Any]:
        """The summary's figures for `min_area`."""
        if self.outcome.removal is None:
            return {}
        removed, classes, areas = self.outcome.removal.removed, self.options.classes, []
        if classes is not None:
            before, after = (
                np.bincount(classes.number + 1, of_features, len(classes.labels) + 1)[1:].tolist()
                for of_features in self._sizes[:, 1]
            )
            areas = [row for row in zip(classes.labels, before, after) if row[1]]
        return {"merged": removed.merged, "dropped": removed.dropped, "filled": removed.filled, "classes": tuple(areas)}

    @cached_property
    def _defective(self) -> np.ndarray:
        problem, network, paths = self.problem, self.problem.network, self.problem.layer.paths
        arcs, uses, offsets = network.arcs, network.uses, network.routes.offsets
        # Each time that a ring sets out from a node. A sound one never does so twice from the same.
        leaves = (uses.step != 0) & arcs.at_nodes().take(uses.slot)
        vertex = leaves.nonzero()[0]
        visits = np.sort(owners_of(offsets, vertex).astype(np.int64) << 32 | network.routes.place.take(vertex))
        bad = np.add.reduceat(uses.step != 0, offsets[:-1], dtype=np.int64) < 3 if len(uses.step) else np.zeros(0, bool)
        bad[visits[1:][visits[1:] == visits[:-1]] >> 32] = bad[crossing_routes(network, problem.crossings)] = True
        return (self._by_feature((bad & (paths.kind >= SHELL))[: problem.paths]) > 0) & ~problem.layer.curved[
            : problem.features
        ]

    @cached_property
    def _uses(self) -> tuple[np.ndarray, np.ndarray]:
        """Each segment of each feature, and that feature."""
        problem = self.problem
        vertices, step = self.solution.along_routes(problem.network, problem.paths)
        vertex, number = step.nonzero()[0], np.empty(len(self.solution.xy), np.int64)
        number[self.starts] = np.arange(len(self.starts))
        segment = number[vertices.row[vertex] - (step[vertex] < 0)]
        return segment, problem.layer.paths.feature[owners(vertices.offsets)[vertex]]

    def worst_spot(self, row: int | None = None) -> Spot:
        """Of the layer, or of the feature in this row. It must have a segment."""
        among = np.arange(len(self.starts)) if row is None else self._uses[0][self._uses[1] == row]
        segment = among[self.measured.largest[among].argmax()]
        return farthest(self.problem.network.arcs, self.problem.units.ground, self.solution, self.starts[segment])

    @cached_property
    def source(self) -> Outlines:
        """As it was given, with what `min_area` took."""
        if self.outcome.removal is None:
            arcs = self.problem.network.arcs
            offsets = arcs.offsets[: arcs.path.searchsorted(self.problem.paths) + 1]
            return Outlines(offsets, arcs.xy[: offsets[-1]])
        paths = flatten(self.outcome.removal.source, self.problem.features, Workers(1)).paths
        return Outlines(paths.offsets, paths.xy)

    @property
    def result(self) -> Outlines:
        offsets = self.solution.offsets[: self.problem.network.arcs.path.searchsorted(self.problem.paths) + 1]
        return Outlines(offsets, self.solution.xy[: offsets[-1]])

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        """Columns with a row for each feature. A shared border counts for each feature that has it."""
        measured, count, (segment, feature) = self.measured, self.problem.features, self._uses

        def total(column: np.ndarray) -> np.ndarray:
            return np.bincount(feature, column.take(segment), count)

        largest, (before, after) = np.zeros(count), self._sizes
        np.maximum.at(largest, feature, measured.largest.take(segment))
        return {
            "vertices_before": self._vertices_before,
            "vertices_after": self._vertices_after,
            "bits_before": total(self.costs.source_bits),
            "model_bits": total(self.costs.model_bits),
            "noise_bits": total(self.costs.noise_bits),
            "resolution": self._pixel_by_feature(total),
            "mean_deviation": total(measured.mean * measured.source_length) / np.maximum(before[0], 1e-300),
            "max_deviation": largest,
            "area_change": _change(before[1], after[1]),
            "length_change": _change(before[0], after[0]),
            "restored": total(self._per_segment(self.outcome.solved.restored)).astype(np.int64),
            "defect": self._defective,
        }

    def _per_segment(self, of_slots: np.ndarray) -> np.ndarray:
        """Sums over each segment's slots but the last."""
        running = np.append(0, of_slots.cumsum(dtype=float))
        return running[self.spans[:, 1]] - running[self.spans[:, 0]]

    def _pixel_by_feature(self, total: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        unknown, on_lattice = np.full(self.problem.features, np.nan), self.costs.noise == 0
        if not len(self.problem.pixels):
            return unknown
        pixels = total(self._per_segment(self.problem.pixels) * on_lattice)
        return np.divide(total(self.measured.source_length * on_lattice), pixels, out=unknown, where=pixels > 0)

    def _resolutions(self) -> tuple[float, ...]:
        arcs, pixels = self.problem.network.arcs, self.problem.pixels
        edges = np.flatnonzero((pixels > 0) & ~arcs.last[: len(pixels)])
        edges = edges[:: len(edges) // _SAMPLE_EDGES + 1]
        steps = (arcs.xy[edges + 1] - arcs.xy[edges]) * scales(self.problem.units.ground, arcs.xy[edges, 1])
        left = np.sort(np.hypot(*steps.T) / pixels[edges])
        found: list[float] = []
        while len(left) > _RARE * len(edges) and len(found) < 4:
            # The tightest tenth of a size that holds most edges.
            ends = left.searchsorted(left * _SAME_SIZE, "right")
            low = int((ends - np.arange(len(left))).argmax())
            found.append(float(f"{left[(low + ends[low]) // 2]:.4g}"))
            left = np.delete(left, slice(low, ends[low]))
        return tuple(found)

    @cached_property
    def summary(self) -> Summary:
        _, model, noise, before = (float(column.sum()) for column in self.costs)
        return replace(self.brief, bits_before=before, model_bits=model, noise_bits=noise)

    @cached_property
    def brief(self) -> Summary:
        """Without the bits, which take as long as all the rest."""
        problem, measured = self.problem, self.measured
        length_change, area_change = _change(*self._sizes.sum(axis=2)).tolist()
        return Summary(
            features=problem.features,
            vertices_before=int(self._vertices_before.sum()),
            vertices_after=int(self._vertices_after.sum()),
            bits_before=math.nan,
            model_bits=math.nan,
            noise_bits=math.nan,
            resolutions=self._resolutions(),
            mean_deviation=float(
                (measured.mean * measured.source_length).sum() / max(measured.source_length.sum(), 1e-300)
            ),
            max_deviation=float(measured.largest.max(initial=0)),
            unit=problem.units.name,
            area_change=area_change,
            length_change=length_change,
            restored=int(np.count_nonzero(self.outcome.solved.restored)),
            length_before=float(self._sizes[0, 0].sum()),
            length_after=float(self._sizes[1, 0].sum()),
            climb_before=self._climb(problem.layer.paths.offsets[: problem.paths + 1], np.arange(problem.vertices)),
            climb_after=self._climb(self.outcome.vertices.offsets, self.outcome.vertices.origin),
            healed=problem.joined.vertices,
            widest_healed=float(problem.joined.widest),
            closed=len(self.outcome.closed),
            defects=int(self._defective.sum()),
            curves=int(problem.layer.curved[: problem.features].sum()),
            metres=problem.units.metres,
            **self._removed(),
        )

    def curve(self) -> np.ndarray:
        """Rows of vertex count and bits: the shortest description that the search finds at each count, unguarded."""
        problem, points = self.problem, []
        lines, noises, stops, weight = problem.lines(), problem.noises, problem.stops(), problem.weights()
        with Workers(self.options.threads) as workers:
            choices = (search(lines, Bits(extra), stops, workers, noises=noises) for extra in _SURCHARGES)
            for keep in (np.ones_like(stops), *choices):
                chords = Solution.of_chords(problem.network.arcs, keep)
                starts = self._starts_in(chords)
                costs = costs_of(lines, noises, chords.slot[np.c_[starts, starts + 1]], workers)
                points.append((weight[keep].sum(), costs.model_bits.sum() + costs.noise_bits.sum()))
        return np.unique(np.array(points), axis=0)
