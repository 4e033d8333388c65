"""The copy of mdl_gis inside the plugin, and the packages that it needs from QGIS."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException

from .i18n import tr

FOLDER = str(Path(__file__).with_name("bundled"))
#: The major version from which each package will do.
OLDEST = {"shapely": 2, "pyproj": 3, "contourpy": 1}


def attach() -> None:
    if FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)


def detach() -> None:
    """Let an upgraded plugin load its own copy without a restart."""
    if FOLDER in sys.path:
        sys.path.remove(FOLDER)
    if getattr(sys.modules.get("mdl_gis"), "__file__", "").startswith(FOLDER):
        forget(loaded_modules())


def loaded_modules() -> set[str]:
    return {name for name in list(sys.modules) if name.partition(".")[0] == "mdl_gis"}


def forget(modules: Iterable[str]) -> None:
    """Make the next import of these modules run them again."""
    for name in modules:
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            vars(sys.modules[parent]).pop(child, None)


def require(package: str) -> None:
    """Stop with directions if QGIS's Python lacks the package, or has one too old."""
    try:
        version = import_module(package).__version__
    except ImportError:
        version = None
    if version and int(version.split(".")[0]) >= OLDEST[package]:
        return
    raise QgsProcessingException(
        tr(
            "This needs the Python package {package} {oldest} or newer, and QGIS has {found}. "
            "Windows: run the OSGeo4W installer and choose python3-{package}. "
            "macOS: install the current QGIS, which includes it. "
            "Linux: install python3-{package}, or if that is too old run "
            'python3 -m pip install --no-deps --target "{folder}" "{package}>={oldest}". '
            "Then restart QGIS."
        ).format(package=package, oldest=OLDEST[package], found=version or tr("none"), folder=_profile_python())
    )


def _profile_python() -> Path:
    """QGIS puts this folder on Python's path, ahead of the system's packages."""
    return Path(QgsApplication.qgisSettingsDirPath(), "python")
