"""Starts the unzipped plugin as QGIS does."""

import os
import sys
from pathlib import Path

import pytest
import qgis.utils
from qgis.core import QgsProject, QgsVectorLayer

PLUGIN = Path(os.environ["MDL_TEST_PLUGIN"])


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_processing):
    # Results load as they do in a script, and not through pytest-qgis's stand-in for the main window.
    sys.modules["processing.gui.Postprocessing"].iface = None
    sys.path.insert(0, str(PLUGIN.parent))
    qgis.utils.plugin_paths = [str(PLUGIN.parent)]
    qgis.utils.updateAvailablePlugins()
    assert qgis.utils.loadPlugin(PLUGIN.name) and qgis.utils.startProcessingPlugin(PLUGIN.name)
    assert "numba" not in sys.modules
    # The first run chooses whether to compile, so it must come before any test imports the engine.
    sys.modules["processing"].run(
        "mdl:simplify", {"INPUT": QgsVectorLayer("Polygon", "", "memory"), "OUTPUT": "memory:"}
    )
    assert ("numba" not in os.environ["MDL_TEST_WITHOUT"]) == sys.modules["mdl_gis.runtime.compiler"].COMPILED
    yield qgis.utils.plugins[PLUGIN.name]
    qgis.utils.unloadPlugin(PLUGIN.name)


@pytest.fixture
def data():
    return Path(os.environ["MDL_TEST_DATA"])


@pytest.fixture
def fields(data):
    yield QgsProject.instance().addMapLayer(QgsVectorLayer(str(data / "fields.gpkg"), "fields"))
    QgsProject.instance().clear()
