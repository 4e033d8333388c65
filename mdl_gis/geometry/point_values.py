"""Properties that hold one value for each point, as converters from GPX write them. They follow their points."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

#: Known by name, since any other list could have as many items as the line has points by chance.
NAMES = ("coordTimes", "coordinateProperties", "heartRates", "times", "timestamps")

Sources = list[tuple[int, np.ndarray]]


def _path_by_path(values: Any, paths: Iterator[tuple[int, np.ndarray]]) -> Any:
    if isinstance(values, list) and any(isinstance(item, list) for item in values):
        return [_path_by_path(item, paths) for item in values]
    count, kept = next(paths, (-1, np.empty(0, np.int64)))
    return [values[index] for index in kept.tolist()] if isinstance(values, list) and len(values) == count else values


def followed(values: Any, sources: Sources) -> Any:
    """The values of the points that stayed. They come in one list, a list for each path, or a mapping of those."""
    if isinstance(values, Mapping):
        return {key: followed(item, sources) for key, item in values.items()}
    counts = [count for count, _ in sources]
    if isinstance(values, list) and len(values) == sum(counts):
        starts = np.cumsum([0, *counts]).tolist()
        return [values[start + index] for start, (_, kept) in zip(starts, sources) for index in kept.tolist()]
    return _path_by_path(values, iter(sources))


def with_points_followed(features: Sequence[Any], changed: np.ndarray, sources: Callable[[int], Sources]) -> list[Any]:
    results = list(features)
    for row in np.flatnonzero(changed).tolist():
        properties = results[row].get("properties")
        if isinstance(properties, Mapping) and (names := [name for name in NAMES if name in properties]):
            news = {name: followed(properties[name], sources(row)) for name in names}
            results[row] = {**results[row], "properties": {**properties, **news}}
    return results
