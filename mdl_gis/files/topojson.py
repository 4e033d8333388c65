"""TopoJSON as a source: one document of features for each of its objects."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from ..errors import MdlError
from ..web.topojson import Topology
from .geojson import crs_in, load

#: The members of a topology that are made anew when it is written.
_OWN = ("type", "objects", "arcs", "transform", "bbox")


class Source(NamedTuple):
    layers: dict[str, list[dict[str, Any]]]
    #: Such as `crs`.
    members: dict[str, Any]
    crs: Any


def read(path: Path, name: str) -> Source:
    root = load(path, name)
    if not isinstance(root, dict) or root.get("type") != "Topology":
        raise MdlError(f"cannot read {name}: it is JSON, but not a Topology")
    try:
        topology = Topology(root)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        cause = "an object uses an arc or a number that is not there" if isinstance(error, IndexError) else cause
        raise MdlError(f"cannot read {name}: it is malformed TopoJSON: {cause}") from error
    members = {key: value for key, value in root.items() if key not in _OWN}
    return Source(topology.layers, members, crs_in(members) if topology.is_lon_lat or members.get("crs") else None)
