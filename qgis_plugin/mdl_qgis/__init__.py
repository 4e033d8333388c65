"""The QGIS plugin. It translates layers, parameters and messages; all geometry logic is in mdl_gis."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin import Plugin

    return Plugin(iface)
