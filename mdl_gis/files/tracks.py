"""What GPX and KML tracks share: points with a height and a time, of which some may be unknown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime, timezone

import numpy as np


def seconds(text: str) -> float:
    """A time that cannot be read is unknown. Java adds the zone's name, as in 10:00:00+01:00[Europe/Paris]."""
    try:
        time = datetime.fromisoformat(text.partition("[")[0])
        return (time if time.tzinfo else time.replace(tzinfo=timezone.utc)).timestamp()
    except (ValueError, OverflowError):
        return math.nan


def track_geometry(rows: Sequence[Sequence[float]]) -> dict[str, object]:
    """A GeoJSON-like geometry from rows of lon, lat, height and time."""
    points = np.array(rows, float)
    for profile in points.T[2:]:
        # A point without a height or time is given one that speaks neither for nor against it.
        known = np.flatnonzero(np.isfinite(profile))
        profile[:] = np.interp(np.arange(len(profile)), known, profile[known]) if len(known) else 0
    if len(points) == 1:
        return {"type": "Point", "coordinates": points[0]}
    return {"type": "LineString", "coordinates": points}
