"""Simplify map lines and polygons by minimum description length."""

import sys
from importlib import import_module
from typing import Any

from .errors import BudgetWarning, Cancelled, GeometryError, MdlError, OptionError
from .runtime.imports import after_import

__version__ = "0.1.0"

# Loaded on first use, so that importing the package never imports Numba.
_HOMES = {
    "simplify": "api",
    "simplify_layers": "api",
    "simplify_features": "features",
    "generalize": "api",
    "explain": "explanation",
    "vectorize": "raster.vectorize",
    "to_topojson": "topojson",
    "segment_signal": "search.signal",
}

__all__ = ["BudgetWarning", "Cancelled", "GeometryError", "MdlError", "OptionError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)


# QGIS may have unloaded this package by then.
after_import("pandas", lambda: __name__ in sys.modules and import_module(".accessor", __name__))
