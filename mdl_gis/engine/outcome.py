"""A finished run: the new geometry, and what was done to it. Figures are worked out only when they are asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..figures.measure import Segments, measure, sizes
from ..figures.summary import Summary
from ..geometry.ground import scales
from ..geometry.paths import HAS_Z, HOLE, LINE, SHELL, flatten, values_at
from ..geometry.rebuild import Vertices, rebuild
from ..options import Options
from ..runtime.workers import Workers
from ..search.shortest import search
from ..search.spans import BITS
from ..topology.arcs import Uses, owners, owners_of
from ..topology.network import with_guests
from ..topology.noding import crossing_routes
from ..topology.routes import Routes
from .amounts import goal_of, model_stops, vertex_weights
from .problem import Problem
from .solution import Closing, Solution

#: Extra bits per vertex at which the curve of description lengths is sampled.
_SURCHARGES = (-13.0, -10.0, -7.0, -5.0, -3.0, -1.5, 0.0, 2.0, 5.0, 10.0, 25.0, 100.0)


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.divide(after - before, before, out=np.zeros(np.shape(before)), where=before != 0)


class Outcome:
    def __init__(self, problem: Problem, solution: Solution, options: Options, workers: Workers) -> None:
        self.problem, self.solution, self.options = problem, solution, options
        routes, slot = problem.network.routes, problem.network.uses.slot
        offsets = routes.offsets[: problem.paths + 1]
        rows = solution.keep.take(slot[: offsets[-1]]).nonzero()[0]
        self._chosen = Vertices(rows.searchsorted(offsets), routes.origin.take(rows), slot.take(rows), solution.xy)
        #: The features in which rounding closed something that was thinner than a cell.
        self._closed = np.empty(0, np.int64)
        if solution.closing:
            self._chosen, self._closed = self._bent(solution.closing, rows)
        #: For each output vertex its index among the input's, or a negative number where a ring gained one.
        self.kept = self._chosen.origin
        self.wkb, self.changed = rebuild(problem.layer, self._chosen, problem.features, workers)
        if solution.closing:
            from ..geometry.repair import repaired

            self.wkb = repaired(self.wkb, problem.layer.wkb, self._closed, solution.closing.size)

    def _bent(self, closing: Closing, rows: np.ndarray) -> tuple[Vertices, np.ndarray]:
        """The selection of the route vertices `rows` with the bends put into its rings, and the features affected."""
        chosen, paths, kept = self._chosen, self.problem.layer.paths, self.solution.keep.nonzero()[0]
        position, path = kept.searchsorted(chosen.row).astype(np.int32), owners(chosen.offsets)
        uses = Uses(position, self.problem.network.uses.step[rows] * (paths.kind[path] >= SHELL))
        bent = with_guests(Routes(chosen.offsets, position, chosen.origin), uses, *closing.bends)
        affected = np.append(path[closing.stuck[position]], np.flatnonzero(np.diff(bent.offsets - chosen.offsets)))
        features = np.unique(paths.feature[affected])
        selection = Vertices(bent.offsets, bent.origin, kept[bent.place].astype(np.int32), chosen.xy)
        return selection, features[~self.problem.layer.curved[features]]

    def sources(self, feature: int) -> list[tuple[int, np.ndarray]]:
        """For each of the feature's paths: how many points it had, and which of those the result's points stand for."""
        layer, offsets, found = self.problem.layer, self._chosen.offsets, []
        for path in range(*layer.first_path[feature : feature + 2]):
            (start, stop), origin = layer.paths.offsets[path : path + 2], self.kept[offsets[path] : offsets[path + 1]]
            found.append((int(stop - start), np.where(origin < 0, ~origin, origin) - start))
        return found

    @cached_property
    def _vertices_after(self) -> np.ndarray:
        if not len(self._closed):
            return self._by_feature(np.diff(self._chosen.offsets)).astype(np.int64)
        layer = flatten(self.wkb, len(self.wkb), Workers(1))
        return np.diff(layer.paths.offsets[layer.first_path])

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

    def _segments_of(self, keep: np.ndarray) -> np.ndarray:
        """Each distinct segment's two slots. The obstacles' arcs come last, and are left out."""
        arcs = self.problem.network.arcs
        kept = keep[: arcs.offsets[arcs.path.searchsorted(self.problem.paths)]].nonzero()[0]
        rows = (~arcs.last[kept]).nonzero()[0]
        return np.column_stack([kept[rows], kept[rows + 1]])

    @cached_property
    def spans(self) -> np.ndarray:
        return self._segments_of(self.solution.keep)

    @cached_property
    def measured(self) -> Segments:
        with Workers(self.options.threads) as workers:
            return measure(goal_of(self.problem, BITS), self.solution.xy, self.spans, workers)

    @cached_property
    def segments(self) -> dict[str, np.ndarray]:
        """Columns with a row for each distinct output segment."""
        arcs, measured, (first, last) = self.problem.network.arcs, self.measured, self.spans.T
        (x0, y0), (x1, y1) = self.solution.xy[first].T, self.solution.xy[last].T
        exact = (last - first == 1) | (measured.largest <= 1e-9 * measured.source_length)
        return {
            "x0": x0,
            "y0": y0,
            "x1": x1,
            "y1": y1,
            "feature": self.problem.layer.paths.feature[arcs.path[owners_of(arcs.offsets, first)]],
            "model": np.array(["free", "lattice", "exact"])[np.where(exact, 2, measured.on_lattice.astype(int))],
            "scale": measured.scale,
            "deviation": measured.largest,
            "bits": measured.model_bits + measured.noise_bits,
            "dropped": last - first - 1,
        }

    def _by_feature(self, of_paths: np.ndarray) -> np.ndarray:
        problem = self.problem
        return np.bincount(problem.layer.paths.feature[: problem.paths], of_paths, problem.features)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """Each feature's length and area, before and after."""
        problem, chosen, paths = self.problem, self._chosen, self.problem.layer.paths
        kind, ground, offsets = paths.kind[: problem.paths], problem.units.ground, paths.offsets[: problem.paths + 1]
        with Workers(self.options.threads) as workers:
            before = sizes(paths.xy, np.arange(offsets[-1], dtype=np.int32), offsets, ground, workers)
            after = sizes(chosen.xy, chosen.row, chosen.offsets, ground, workers)
        sign = (kind == SHELL).astype(float) - (kind == HOLE)
        return np.array([[self._by_feature(length), self._by_feature(sign * area)] for length, area in (before, after)])

    @cached_property
    def _defective(self) -> np.ndarray:
        problem, network, paths = self.problem, self.problem.network, self.problem.layer.paths
        arcs, uses, offsets = network.arcs, network.uses, network.routes.offsets
        # Each time that a ring sets out from a node. A sound one never does so twice from the same.
        leaves = (uses.step != 0) & (arcs.last | np.roll(arcs.last, 1)).take(uses.slot)
        vertex = leaves.nonzero()[0]
        visits = np.sort(owners(offsets).take(vertex).astype(np.int64) << 32 | network.routes.place.take(vertex))
        bad = np.add.reduceat(uses.step != 0, offsets[:-1], dtype=np.int64) < 3 if len(uses.step) else np.zeros(0, bool)
        bad[visits[1:][visits[1:] == visits[:-1]] >> 32] = bad[crossing_routes(network, problem.crossings)] = True
        return (self._by_feature((bad & (paths.kind >= SHELL))[: problem.paths]) > 0) & ~problem.layer.curved[
            : problem.features
        ]

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        """Columns with a row for each feature. A shared border counts for each feature that has it."""
        problem, measured, count = self.problem, self.measured, self.problem.features
        network, paths = problem.network, problem.layer.paths
        end = network.routes.offsets[problem.paths]
        slot, step = network.uses.slot[:end], network.uses.step[:end]
        vertex = np.flatnonzero(self.solution.keep.take(slot) & (step != 0))
        starts = np.zeros(len(problem.fixed), np.int32)
        starts[self.spans[:, 0]] = 1
        segment = starts.cumsum().take(slot.take(vertex) - (step.take(vertex) < 0)) - 1
        feature = paths.feature.take(owners(network.routes.offsets).take(vertex))

        def total(column: np.ndarray) -> np.ndarray:
            return np.bincount(feature, column.take(segment), count)

        largest, (before, after) = np.zeros(count), self._sizes
        np.maximum.at(largest, feature, measured.largest.take(segment))
        return {
            "vertices_before": self._by_feature(np.diff(paths.offsets[: problem.paths + 1])).astype(np.int64),
            "vertices_after": self._vertices_after,
            "bits_before": total(measured.source_bits),
            "model_bits": total(measured.model_bits),
            "noise_bits": total(measured.noise_bits),
            "resolution": self._pixel_by_feature(total),
            "mean_deviation": total(measured.mean * measured.source_length) / np.maximum(before[0], 1e-300),
            "max_deviation": largest,
            "area_change": _change(before[1], after[1]),
            "length_change": _change(before[0], after[0]),
            "restored": total(self._per_segment(self.solution.restored)).astype(np.int64),
            "defect": self._defective,
        }

    def _per_segment(self, of_slots: np.ndarray) -> np.ndarray:
        """Sums over each segment's slots but the last."""
        running = np.append(0, of_slots.cumsum(dtype=float))
        return running[self.spans[:, 1]] - running[self.spans[:, 0]]

    def _pixel_by_feature(self, total: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        unknown, on_lattice = np.full(self.problem.features, np.nan), self.measured.on_lattice
        if not len(self.problem.pixels):
            return unknown
        pixels = total(self._per_segment(self.problem.pixels) * on_lattice)
        return np.divide(total(self.measured.source_length * on_lattice), pixels, out=unknown, where=pixels > 0)

    def _resolutions(self) -> tuple[float, ...]:
        arcs, pixels = self.problem.network.arcs, self.problem.pixels
        edges = np.flatnonzero((pixels > 0) & ~arcs.last[: len(pixels)])
        edges = edges[:: len(edges) // 50_000 + 1]
        steps = (arcs.xy[edges + 1] - arcs.xy[edges]) * scales(self.problem.units.ground, arcs.xy[edges, 1])
        left = np.sort(np.hypot(*steps.T) / pixels[edges])
        found: list[float] = []
        while len(left) > 0.03 * len(edges) and len(found) < 4:
            # The tightest tenth of a size that holds most edges.
            ends = left.searchsorted(left * 1.1, "right")
            low = int((ends - np.arange(len(left))).argmax())
            found.append(float(f"{left[(low + ends[low]) // 2]:.4g}"))
            left = np.delete(left, slice(low, ends[low]))
        return tuple(found)

    @cached_property
    def summary(self) -> Summary:
        problem, measured = self.problem, self.measured
        length_change, area_change = _change(*self._sizes.sum(axis=2)).tolist()
        return Summary(
            features=problem.features,
            vertices_before=problem.vertices,
            vertices_after=int(self._vertices_after.sum()),
            bits_before=float(measured.source_bits.sum()),
            model_bits=float(measured.model_bits.sum()),
            noise_bits=float(measured.noise_bits.sum()),
            resolutions=self._resolutions(),
            mean_deviation=float(
                (measured.mean * measured.source_length).sum() / max(measured.source_length.sum(), 1e-300)
            ),
            max_deviation=float(measured.largest.max(initial=0)),
            unit=problem.units.name,
            area_change=area_change,
            length_change=length_change,
            restored=int(np.count_nonzero(self.solution.restored)),
            length_before=float(self._sizes[0, 0].sum()),
            length_after=float(self._sizes[1, 0].sum()),
            climb_before=self._climb(problem.layer.paths.offsets[: problem.paths + 1], np.arange(problem.vertices)),
            climb_after=self._climb(self._chosen.offsets, self._chosen.origin),
            healed=problem.joined.vertices,
            widest_healed=float(problem.joined.widest),
            closed=len(self._closed),
            defects=int(self._defective.sum()),
            curves=int(problem.layer.curved[: problem.features].sum()),
        )

    def curve(self) -> np.ndarray:
        """Rows of vertex count and bits: the shortest description that the search finds at each count, unguarded."""
        problem, points = self.problem, []
        goal, stops, weight = goal_of(problem, BITS), model_stops(problem), vertex_weights(problem)
        with Workers(self.options.threads) as workers:
            for keep in (np.ones_like(stops), *(search(goal._replace(price=x), stops, workers) for x in _SURCHARGES)):
                measured = measure(goal, goal.xy, self._segments_of(keep), workers)
                points.append((weight[keep].sum(), measured.model_bits.sum() + measured.noise_bits.sum()))
        return np.unique(np.array(points), axis=0)
