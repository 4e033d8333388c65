"""The LAYERS of the algorithms that work on several vector layers."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterMultipleLayers,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..features import Features, Schema, read
from ..i18n import tr
from ..style import SavedStyle
from .base import EngineAlgorithm, Step


class Input(NamedTuple):
    """A layer, in a form that the algorithm's thread may read."""

    name: str
    path: str | None
    has_own_fid: bool
    schema: Schema
    source: QgsVectorLayerFeatureSource
    size: int
    selection: list[int] | None
    style: SavedStyle

    def read(self, feedback: QgsProcessingFeedback) -> Features:
        request = QgsFeatureRequest() if self.selection is None else QgsFeatureRequest(self.selection)
        return read(self.schema, self.source.getFeatures(request), self.size, feedback)


class SeveralLayersAlgorithm(EngineAlgorithm):
    def add_layers(self) -> None:
        vectors = QgsProcessing.SourceType.TypeVectorAnyGeometry
        self.addParameter(QgsProcessingParameterMultipleLayers("LAYERS", tr("Input layers"), vectors))

    def prepareAlgorithm(self, parameters: dict[str, Any], context: QgsProcessingContext, _: Any) -> bool:
        # A layer may only be touched here, on its own thread.
        selected_only = self.parameterAsBoolean(parameters, "SELECTED_FEATURES_ONLY", context)
        layers = self.parameterAsLayerList(parameters, "LAYERS", context)
        self.inputs = [self._input(layer, selected_only) for layer in layers]
        return True

    def _input(self, layer: QgsVectorLayer, selected_only: bool) -> Input:
        partial = selected_only and layer.selectedFeatureCount() > 0
        return Input(
            name=layer.name(),
            path=QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path"),
            has_own_fid=layer.primaryKeyAttributes() == [layer.fields().indexOf("fid")],
            schema=Schema.of(layer).for_geopackage(),
            size=layer.featureCount(),
            source=QgsVectorLayerFeatureSource(layer),
            selection=layer.selectedFeatureIds() if partial else None,
            style=SavedStyle.of(layer),
        )

    def target(self, *suffixes: str) -> Path:
        if not self.inputs:
            raise QgsProcessingException(tr("Choose at least one vector layer."))
        target = Path(self.parameterAsFileOutput(self.parameters, "OUTPUT", self.context))
        if not target.name.lower().endswith(suffixes):
            raise QgsProcessingException(
                tr("The output must be a {} file, not {}.").format(" / ".join(suffixes), target.name)
            )
        for chosen in self.inputs:
            if chosen.path and Path(chosen.path).resolve() == target.resolve():
                message = tr("{} holds the input layer {}: choose another output file.")
                raise QgsProcessingException(message.format(target.name, chosen.name))
        return target

    def read_layers(self) -> list[Features]:
        return [chosen.read(part) for chosen, part in zip(self.inputs, self.parts_of(Step.READ, len(self.inputs)))]

    def layer_names(self) -> list[str]:
        names: list[str] = []
        for chosen in self.inputs:
            names.append(unused(chosen.name, names))
        return names


def unused(name: str, taken: Iterable[str]) -> str:
    """A GeoPackage's names ignore case, and QGIS's address of a layer ends at a bar."""
    lowered = {other.lower() for other in taken}
    candidate = name = name.replace("|", "_") or "layer"
    number = 1
    while candidate.lower() in lowered:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
