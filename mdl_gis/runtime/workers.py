"""Run a kernel over a range in bounded chunks: on several threads, with progress, and open to cancelling."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from ..errors import Cancelled
from .compiler import COMPILED

#: Vertices in the smallest chunk worth a hand-over, and in the largest that still answers a cancel promptly.
SMALLEST_CHUNK, LARGEST_CHUNK = (4096, 262144) if COMPILED else (512, 512)


class Stage:
    """The share of a typical run's time that has passed at the end of each step."""

    READ, CONNECT, NOISE, SEARCH, GUARD, SHAPE = 0.1, 0.4, 0.45, 0.7, 0.85, 0.97


class Workers:
    """A context that owns the threads and the progress report. No result depends on where chunks are cut."""

    def __init__(self, threads: int | None = None, progress: Any = False) -> None:
        self._threads = threads if COMPILED else 1
        self._pool: ThreadPoolExecutor | None = None
        self._callback = progress if callable(progress) else None
        self._bar: Any = None
        self._done = self._goal = 0.0
        if progress is True:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=1.0, desc="Simplifying", bar_format="{l_bar}{bar}| {elapsed}", leave=False)

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool:
            self._pool.shutdown()
        if self._bar is not None:
            self._bar.close()

    def stage(self, goal: float) -> None:
        """The work so far is finished, and the next step leads to `goal`."""
        self._report(self._goal)
        self._goal = max(goal, self._goal)

    def finish(self) -> None:
        self._report(1.0)

    def part(self, number: int, count: int) -> Callable[[float], None]:
        """The progress callback for one of several runs."""
        return lambda done: self._report(max((number + done) / count, self._done))

    def _report(self, done: float) -> None:
        step, self._done = done - self._done, done
        if self._bar is not None:
            self._bar.update(step)
        if self._callback is not None and _is_false(self._callback(done)):
            raise Cancelled("cancelled by the progress callback")

    def run(
        self,
        kernel: Callable[..., Any],
        sizes: np.ndarray | int,
        *arguments: Any,
        weight: int = 1,
        scratch: Callable[[], Any] | None = None,
    ) -> list[Any]:
        """Call `kernel(*arguments, start, stop)` over chunks, in any order, and list what each returns.

        `sizes` is the number of items, each worth `weight` vertices, or else their offsets in vertices.
        `scratch` makes one more argument, anew for each chunk.
        """
        if (sizes * weight if isinstance(sizes, int) else sizes[-1]) < 2 * SMALLEST_CHUNK:
            count = sizes if isinstance(sizes, int) else len(sizes) - 1
            return [kernel(*arguments, 0, count) if scratch is None else kernel(*arguments, scratch(), 0, count)]
        if scratch is not None:
            return self._run(lambda start, stop: kernel(*arguments, scratch(), start, stop), sizes, weight, True)
        return self._run(partial(kernel, *arguments), sizes, weight, True)

    def run_in_order(self, kernel: Callable[..., Any], sizes: np.ndarray | int, *arguments: Any) -> list[Any]:
        """The same, for a kernel whose chunks build on one another."""
        return self._run(partial(kernel, *arguments), sizes, 1, False)

    def _run(self, task: Callable[[int, int], Any], sizes: Any, weight: int, parallel: bool) -> list[Any]:
        even = isinstance(sizes, int)
        count, work = (sizes, sizes * weight) if even else (len(sizes) - 1, int(sizes[-1]))
        if work < 2 * SMALLEST_CHUNK:
            return [task(0, count)]
        self._threads = self._threads or _cores()
        threads = self._threads if parallel else 1
        chunks = max(min(6 * threads if threads > 1 else 1, work // SMALLEST_CHUNK), -(-work // LARGEST_CHUNK))
        marks = np.arange(1, chunks, dtype=np.int64) * work // chunks
        cuts = sorted({0, count, *(marks // weight if even else np.searchsorted(sizes, marks)).tolist()})
        results: list[Any] = [None] * (len(cuts) - 1)
        queue = iter(range(len(results)))
        start = self._done

        def drain(report: bool) -> None:
            for chunk in queue:
                results[chunk] = task(cuts[chunk], cuts[chunk + 1])
                if report:  # A stage may run many kernels, so each takes half of what is left of it.
                    self._report(start + (self._goal - start) * (chunk + 1) / len(results) / 2)

        helpers = []
        if threads > 1:
            self._pool = self._pool or ThreadPoolExecutor(threads - 1, "mdl-gis")
            helpers = [self._pool.submit(drain, False) for _ in range(min(threads, len(results)) - 1)]
        try:
            drain(True)
        finally:
            list(queue)  # After an error, leave nothing for the other threads to start.
            for helper in helpers:
                helper.result()
        return results


def _is_false(answer: Any) -> bool:
    """A callback that returns nothing, or a count, does not mean to cancel."""
    return isinstance(answer, (bool, np.bool_)) and not answer


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
