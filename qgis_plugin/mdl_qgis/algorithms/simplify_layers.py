"""mdl:simplifylayers"""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsVectorFileWriter,
)

from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import OF_ROWS, Options, same_crs

from ..features import crs_text, with_geometry, write
from ..i18n import tr
from ..report import report
from ..surroundings import reach, unselected
from .base import Step
from .several_layers import Input, SeveralLayersAlgorithm, unused


class SimplifyLayers(SeveralLayersAlgorithm):
    def name(self) -> str:
        return "simplifylayers"

    def displayName(self) -> str:
        return tr("Simplify layers together")

    def shortDescription(self) -> str:
        return tr("Simplifies several layers with one topology, so that they stay aligned.")

    def shortHelpString(self) -> str:
        return tr(
            'Like "Simplify layer", for layers that belong together: counties still nest in their states, a river '
            "stays on the border that it forms, and a town stays in its county. The layers must share one CRS.\n"
            "The result is a GeoPackage with one layer for each input. If the file exists, layers of the same name "
            "are replaced and the others stay."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_layers()
        label = tr("Selected features only, in the layers that have a selection")
        self.addParameter(QgsProcessingParameterBoolean("SELECTED_FEATURES_ONLY", label, False))
        self.add_options(without=["by", *OF_ROWS])
        self.addParameter(QgsProcessingParameterBoolean("LOAD_LAYERS", tr("Add the results to the project"), True))
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("Simplified"), "GeoPackage (*.gpkg)"))
        self.addOutput(QgsProcessingOutputMultipleLayers("OUTPUT_LAYERS", tr("Simplified layers")))

    def simplify(self) -> dict[str, Any]:
        from mdl_gis.engine.pipeline import simplify_quietly
        from mdl_gis.engine.source import Hints

        target, layers, names = self.target(".gpkg"), self.read_layers(), self.layer_names()
        partial = [(chosen.source, layer) for chosen, layer in zip(self.inputs, layers) if chosen.selection]
        extent = reach(layers) if partial else None
        neighbours = chain(*(unselected(whole, layer, extent) for whole, layer in partial)) if partial else None
        crs = max((layer.schema.crs for layer in layers), key=lambda crs: crs.isValid())
        given = self.given(crs, neighbours)
        systems = [(chosen.name, crs_text(chosen.schema.crs)) for chosen in self.inputs]

        def run(given: dict[str, Any]) -> Any:
            options = Options.parse(given)
            for name, crs in systems:
                same_crs(options.crs, Options.parse({"crs": crs}).crs, name)
            return simplify_quietly(
                Wkb.concat([layer.wkb for layer in layers]), options, Hints(layers=[len(layer.wkb) for layer in layers])
            )

        figures = self.run_engine(run, given)
        start = 0
        for chosen, layer, name, part in zip(self.inputs, layers, names, self.parts_of(Step.WRITE, len(layers))):
            stop = start + len(layer.wkb)
            features = with_geometry(
                layer.features, figures.outcome.wkb.rows(start, stop), figures.outcome.changed[start:stop]
            )
            chosen = chosen._replace(schema=chosen.schema.holding(figures))
            write(self._writer(target, name, chosen), features, stop - start, part)
            start = stop
        outputs = {
            "OUTPUT": str(target),
            "OUTPUT_LAYERS": [self._offer(target, *each) for each in zip(names, self.inputs)],
        }
        return outputs | report(figures.brief, figures.outcome.solved.warnings, self.feedback)

    def _writer(self, target: Path, name: str, chosen: Input) -> QgsVectorFileWriter:
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerName = "GPKG", name
        if target.exists():
            options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        # An ordinary field named like one of a GeoPackage's own columns must stay an ordinary field.
        fid = "fid" if chosen.has_own_fid else unused("fid", chosen.schema.fields.names())
        options.layerOptions = [f"FID={fid}", f"GEOMETRY_NAME={unused('geom', chosen.schema.fields.names())}"]
        transforms = self.context.transformContext()
        writer = QgsVectorFileWriter.create(str(target), *chosen.schema, transforms, options)
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise QgsProcessingException(tr("The output could not be written: {}").format(writer.errorMessage()))
        return writer

    def _offer(self, target: Path, name: str, chosen: Input) -> str:
        """The layer's address, under which it also loads when the run ends."""
        address = f"{target}|layername={name}"
        project = self.context.project()
        if project is not None and self.parameterAsBoolean(self.parameters, "LOAD_LAYERS", self.context):
            details = QgsProcessingContext.LayerDetails(tr("{} simplified").format(name), project, "OUTPUT_LAYERS")
            details.forceName = True
            self.context.addLayerToLoadOnCompletion(address, details)
            self.load_with(chosen.style, address)
        return address
