"""How `generalize`, `vectorize`, a size and a zoom differ from `simplify`: other defaults for the same options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .errors import OptionError
from .options import SPECS

#: On paper: the smallest island that is more than a dot, and the smallest patch of colour among others.
ISLAND_MM2, PATCH_MM2 = 0.25, 4.0
#: Two borders that lie closer than this on paper, a tenth of the thinnest line, are taken for one.
SNAP_MM = 0.02
#: A narrower inlet or spur than this on paper is no more than its own outline.
WIDTH_MM = 0.3
#: No ring's start is a surveyed point on a finished map, and on a raster no junction is either.
GENERALIZE = {"model": "auto", "fit": True, "fix_ring_starts": False}
VECTORIZE = {**GENERALIZE, "fix_nodes": False}


def _over(defaults: Mapping[str, Any], given: Mapping[str, Any], patches: bool, joins: bool) -> dict[str, Any]:
    given, defaults = {name: value for name, value in given.items() if value is not None}, dict(defaults)
    if given.get("fit") in (False,) or given.get("method") == "split":
        defaults["model"] = "line"
    if "map_scale" in given:
        metres_per_mm = SPECS["map_scale"].parse("map_scale", given["map_scale"]) / 1000
        defaults["min_area"] = f"{(PATCH_MM2 if patches else ISLAND_MM2) * metres_per_mm**2}m2"
        # Who removes no area, or sets a bound, does not expect to lose a spur.
        if SPECS["min_area"].parse("min_area", given.get("min_area", 1)) and not given.keys() & {
            "tolerance",
            "max_deviation",
        }:
            defaults["min_width"] = f"{WIDTH_MM * metres_per_mm}m"
        if joins and given.get("topology", "layer") == "layer":
            defaults["snap"] = f"{SNAP_MM * metres_per_mm}m"
        if given.keys() & {"tolerance", "keep"}:
            del given["map_scale"]
    return {**defaults, **given}


def for_generalize(given: Mapping[str, Any]) -> dict[str, Any]:
    """All options. A map scale gives the least area and width, the snap, and the amount unless there is another."""
    return _over(GENERALIZE, given, patches=given.get("classes") is not None, joins=True)


def for_vectorize(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same for a raster, whose values are its classes and whose gaps are pixels."""
    return _over(VECTORIZE, given, patches=True, joins=False)


def _refuse(given: Mapping[str, Any], names: str, chooser: str) -> None:
    for name in names.split():
        if given.get(name) is not None:
            raise OptionError(f"{chooser}, so it cannot take {name}")


def for_size(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options under a size to fit. That chooses the amount, and unless they are given, the grid and `min_area`."""
    _refuse(given, "keep tolerance map_scale max_deviation", "max_size chooses its own amount")
    if given.get("method") == "split":
        raise OptionError("method 'split' chooses its own amount, so it cannot take max_size")
    return _over({**GENERALIZE, "model": "line", "min_area": 1}, given, patches=False, joins=False)


def for_zoom(given: Mapping[str, Any], scale: float, cell: float) -> dict[str, Any]:
    """The options for vector tiles that are drawn at this scale, on a grid of this cell."""
    names = "keep tolerance map_scale max_deviation precision resolution min_width barriers mask"
    _refuse(given, names, "each zoom is generalized for its own scale and grid")
    if SPECS["min_area"].parse("min_area", given.get("min_area") or 0):
        raise OptionError("each zoom has its own min_area: give 0 to keep every part, or nothing")
    own = {**given, "map_scale": scale, "precision": cell}
    return _over({**GENERALIZE, "model": "line"}, own, patches=given.get("classes") is not None, joins=False)
