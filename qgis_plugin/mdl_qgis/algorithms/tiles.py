"""mdl:tiles"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFileDestination, QgsProcessingParameterString

from mdl_gis.options import SPECS, Options
from mdl_gis.values import zoom_range

from .. import encoder
from ..i18n import tr
from ..parameters import option_parameters
from ..worker import Progress, run_cancellably
from .base import Step
from .web import LON_LAT, WebAlgorithm, staged

_OFFERED = {"model", "snap", "threads"}


class Tiles(WebAlgorithm):
    def name(self) -> str:
        return "tiles"

    def displayName(self) -> str:
        return tr("Export vector tiles (PMTiles, MBTiles)")

    def shortDescription(self) -> str:
        return tr("Writes vector tiles in which neighbours meet at every zoom.")

    def shortHelpString(self) -> str:
        return tr(
            "Each zoom is generalized for its own scale, so polygons stay valid and no gap opens between them. "
            "Without a range of zooms, one is chosen from the data. The log says what each zoom holds.\n"
            "For land cover, name the field with the classes. Small patches then merge from zoom to zoom."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_layers()
        self.addParameter(QgsProcessingParameterString("ZOOMS", tr("Zooms, such as 0-10"), optional=True))
        self.add_classes()
        for parameter in option_parameters(SPECS.keys() - _OFFERED, {}):
            self.addParameter(parameter)
        kinds = "MBTiles (*.mbtiles);;PMTiles (*.pmtiles)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("Vector tiles"), kinds))

    def simplify(self) -> dict[str, Any]:
        from mdl_gis.web.projection import in_mercator
        from mdl_gis.web.zooms import levels

        target, zooms, names = self.target(".mbtiles", ".pmtiles"), self.text("ZOOMS"), self.layer_names()
        asked = zoom_range("the zooms", zooms) if zooms else None
        encoder.check(target)
        layers, given, columns = self.read_for_web()
        geometry, tables = [layer.wkb for layer in layers], [encoder.Table.of(layer) for layer in layers]

        def generalized(progress: Progress) -> list[Any]:
            crs = Options.parse({"crs": LON_LAT}).crs
            projected = [in_mercator(wkb, crs, name) for wkb, name in zip(geometry, names)]
            return list(levels(projected, asked, {**given, "progress": progress}, columns))

        made = run_cancellably(generalized, self.step(Step.SIMPLIFY))
        with staged(target) as path:
            encoder.write(path, names, tables, made, self.step(Step.WRITE))
        for level in reversed(made):
            self.feedback.pushInfo(str(level))
        return {"OUTPUT": str(target)}
