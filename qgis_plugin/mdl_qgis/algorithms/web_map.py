"""mdl:webmap"""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingException,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterString,
)

from mdl_gis.figures.numbers import size_text
from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import SPECS
from mdl_gis.values import byte_count
from mdl_gis.verbs import for_generalize

from ..i18n import tr
from ..parameters import with_editor
from ..report import report
from ..worker import Progress, run_cancellably
from .base import Step
from .web import WebAlgorithm, staged

_TOPOJSON = (".topojson", ".topo.json")
_OFFERED = {"snap", "min_area", "precision", "threads"}


class WebMap(WebAlgorithm):
    def name(self) -> str:
        return "webmap"

    def displayName(self) -> str:
        return tr("Export web map (TopoJSON, GeoJSON)")

    def shortDescription(self) -> str:
        return tr("Writes the best TopoJSON or GeoJSON map that fits in a size.")

    def shortHelpString(self) -> str:
        return tr(
            "Give a size, such as 100kB. The algorithm chooses the vertices, the rounding and the smallest island "
            "together, and keeps every feature. Without a size it only removes noise.\n"
            "The map is in lon/lat, and has all the fields, so drop those that the page does not need first. "
            "TopoJSON is about half the size of GeoJSON, and can hold several layers."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_layers()
        self.addParameter(with_editor(QgsProcessingParameterString("MAX_SIZE", tr("Largest size"), optional=True)))
        self.add_classes()
        self.add_options(without=SPECS.keys() - _OFFERED)
        kinds = "TopoJSON (*.topojson);;GeoJSON (*.geojson)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("Web map"), kinds))

    def simplify(self) -> dict[str, Any]:
        from mdl_gis.engine.source import Hints
        from mdl_gis.figures.figures import Figures
        from mdl_gis.web.documents import Document, written

        target, size = self.target(*_TOPOJSON, ".geojson", ".json"), self.text("MAX_SIZE")
        is_topology, limit = target.name.lower().endswith(_TOPOJSON), byte_count("the size", size) if size else 0
        if len(self.inputs) > 1 and not is_topology:
            raise QgsProcessingException(tr("GeoJSON holds one layer: save as TopoJSON, or choose one."))
        layers, given, columns = self.read_for_web()
        features = {
            name: [{"type": "Feature", "properties": row} for row in layer.properties()]
            for name, layer in zip(self.layer_names(), layers)
        }
        document = Document(is_topology, features, Wkb.concat([layer.wkb for layer in layers]), {})
        merges = "classes" in given

        def work(progress: Progress) -> Any:
            own = {**(for_generalize(given) if merges and not limit else given), "progress": progress}
            result = written(document, own, columns, merges, Hints(), limit)
            return result, Figures(result.outcome).brief

        result, summary = run_cancellably(work, self.step(Step.SIMPLIFY))
        with staged(target) as path:
            path.write_bytes(result.text)
        self.feedback.pushInfo(", ".join(map(str, filter(None, [size_text(len(result.text)), result.chosen]))))
        return {"OUTPUT": str(target), **report(summary, result.outcome.solved.warnings, self.feedback)}
