"""What the two algorithms for web maps share."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsProcessingParameterString

from mdl_gis.values import UNCLASSED

from .. import library
from ..features import Features
from ..i18n import tr
from ..parameters import with_editor
from .several_layers import SeveralLayersAlgorithm

LON_LAT = "EPSG:4326"


class WebAlgorithm(SeveralLayersAlgorithm):
    def tags(self) -> list[str]:
        return [*super().tags(), *tr("web,export,topojson,geojson,pmtiles,mbtiles,vector tiles").split(",")]

    def add_classes(self) -> None:
        # Text, as QGIS's own field picker can follow only one layer.
        label = tr("Merge small patches by the classes in")
        self.addParameter(with_editor(QgsProcessingParameterString("CLASSES", label, optional=True)))

    def read_for_web(self) -> tuple[list[Features], dict[str, Any], dict[str, Any]]:
        """The layers in lon/lat, the options, and the columns that those name."""
        library.require("shapely")
        crs = QgsCoordinateReferenceSystem(LON_LAT)
        for chosen in self.inputs:
            if not chosen.schema.crs.isValid():
                raise QgsProcessingException(tr("{} has no CRS, so it has no place on a web map.").format(chosen.name))
        layers = [layer.reprojected(crs, self.context.transformContext()) for layer in self.read_layers()]
        given = self.given(crs)
        name, found = given.get("classes", ""), [layer.columns(given) for layer in layers]
        if not any(found):
            return layers, given, {}
        labels = [label for own, layer in zip(found, layers) for label in own.get(name, [UNCLASSED] * len(layer.wkb))]
        return layers, given, {name: np.array(labels, np.object_)}


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A file to write in place of the target, which stays whole until all went well."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".mdl-") as folder:
            yield Path(folder, target.name)
            Path(folder, target.name).replace(target)
    except OSError as error:
        raise QgsProcessingException(tr("The output could not be written: {}").format(error)) from error
