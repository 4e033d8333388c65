"""How `generalize` and `vectorize` differ from `simplify`: other defaults for the same options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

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
