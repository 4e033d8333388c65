"""Time the QGIS plugin beside QGIS's own coverage simplifier, and print {name: seconds} as JSON.

Run it with the Python of a conda-forge QGIS: `qgis_peers.py FILE`. Each figure is the best of a few warm runs, from
the file to a temporary layer. A raster FILE times mdl:vectorize.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

BUILDER = Path(__file__).resolve().parents[1] / "qgis_plugin" / "build_zip.py"


def prepare_environment(folder: Path) -> None:
    """What activating the conda environment would do, with a throw-away profile that holds the plugin."""
    share = Path(sys.prefix, "share")
    defaults = {"QGIS_PREFIX_PATH": sys.prefix, "PROJ_DATA": share / "proj", "GDAL_DATA": share / "gdal"}
    for name, value in defaults.items():
        os.environ.setdefault(name, str(value))
    os.environ.update(QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=str(folder))
    with zipfile.ZipFile(runpy.run_path(str(BUILDER))["build"](folder, {})) as archive:
        archive.extractall(folder / "plugins")
    sys.path[:0] = [str(folder / "plugins"), str(share / "qgis" / "python")]


def best_time(name: str, parameters: dict[str, Any], repeats: int) -> tuple[float, dict[str, Any]]:
    from qgis.core import Qgis, QgsApplication, QgsProcessingContext, QgsProcessingFeedback

    algorithm = QgsApplication.processingRegistry().algorithmById(name)
    seconds = []
    for _ in range(1 + repeats):
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        # With QGIS's default check, the native algorithm refuses a polygonized raster for its T-junctions.
        context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
        start = time.perf_counter()
        results, succeeded = algorithm.run({**parameters, "OUTPUT": "TEMPORARY_OUTPUT"}, context, feedback)
        seconds.append(time.perf_counter() - start)
        if not succeeded:
            sys.exit(f"{name} failed:\n{feedback.textLog()}")
    return min(seconds[1:]), results


def measure(file: str, repeats: int) -> dict[str, float]:
    from qgis.core import Qgis, QgsRasterLayer, QgsUnitTypes, QgsVectorLayer

    layer = QgsVectorLayer(file)
    if not layer.isValid():
        if not QgsRasterLayer(file).isValid():
            sys.exit(f"QGIS cannot read {file}")
        return {"mdl:vectorize": best_time("mdl:vectorize", {"INPUT": file}, repeats)[0]}
    seconds, results = best_time("mdl:simplify", {"INPUT": file}, repeats)
    peers = {"mdl:simplifylayers": {"LAYERS": [file]}, "mdl:explain": {"INPUT": file}}
    peers |= {"mdl:generalize": {"INPUT": file, "MAP_SCALE": "1:100k"}, "mdl:webmap": {"LAYERS": [file]}}
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        # One pixel, or else as far as mdl:simplify moved a line.
        tolerance = results["RESOLUTION"] or results["LARGEST_DEVIATION"]
        if results["UNIT"] == "m":
            tolerance *= QgsUnitTypes.fromUnitToUnitFactor(Qgis.DistanceUnit.Meters, layer.crs().mapUnits())
        peers["native:coveragesimplify"] = {"INPUT": file, "TOLERANCE": tolerance}
    return {"mdl:simplify": seconds} | {name: best_time(name, given, repeats)[0] for name, given in peers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        prepare_environment(Path(folder))
        from mdl_qgis import classFactory
        from qgis.analysis import QgsNativeAlgorithms
        from qgis.core import QgsApplication

        application = QgsApplication([], False)
        application.initQgis()
        application.processingRegistry().addProvider(QgsNativeAlgorithms())
        plugin = classFactory(None)
        plugin.initProcessing()
        print(json.dumps(measure(arguments.file, arguments.repeats)))
        plugin.unload()
        application.exitQgis()


if __name__ == "__main__":
    main()
