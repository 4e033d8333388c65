"""The library's options as Processing parameters, named in capitals, and their values back again."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterString,
)

from mdl_gis.options import LENGTHS, SPECS, Spec

from .i18n import tr

#: The layer and the dialog supply these.
SUPPLIED = ("crs", "progress")
#: These stand outside the dialog's Advanced section.
BASIC = ("keep", "tolerance", "map_scale", "min_area", "classes", "model", "fit", "barriers", "mask")
#: Names the editors of `gui/wrappers.py`.
WIDGET_TYPE = "mdl_option"
LAYER_TYPES = {
    "barriers": QgsProcessing.SourceType.TypeVectorAnyGeometry,
    "mask": QgsProcessing.SourceType.TypeVectorPolygon,
}


def _label(spec: Spec) -> str:
    return {
        "keep": tr("Vertices to keep"),
        "tolerance": tr("Tolerance"),
        "map_scale": tr("Map scale"),
        "max_deviation": tr("Never move a line farther than"),
        "max_vertices": tr("Max vertices for each feature"),
        "snap": tr("Join borders within"),
        "min_area": tr("Remove parts and holes under"),
        "min_width": tr("Cut off inlets and spurs narrower than"),
        "classes": tr("Merge small patches by the classes in"),
        "keep_features": tr("Keep each feature's largest part"),
        "model": tr("Shapes (square for buildings, smooth for nature)"),
        "fit": tr("Fit the vertices that stay, keeping areas"),
        "barriers": tr("Barriers that must stay on their side"),
        "mask": tr("Mask: work only inside these polygons"),
        "method": tr("Method"),
        "correlation": tr("Correlation for the split method: 0 to 1, or auto"),
        "resolution": tr("Resolution of the source (0 keeps all steps)"),
        "use_z": tr("Keep the height profile (Z)"),
        "use_m": tr("Keep the measure profile (M)"),
        "precision": tr("Precision to round to"),
        "topology": tr("Keep the topology of each"),
        "by": tr("Keep the topology only within groups of"),
        "fix_ring_starts": tr("Keep each ring's first vertex"),
        "fix_nodes": tr("Keep junctions where they are"),
        "fix_boundary": tr("Leave the outer boundary as it is"),
        "threads": tr("Threads"),
    }.get(spec.name, spec.help)


def option_parameters(without: Collection[str], defaults: Mapping[str, Any]) -> list[QgsProcessingParameterDefinition]:
    specs = [spec for spec in SPECS.values() if spec.name not in (*SUPPLIED, *without)]
    return [_parameter(spec, defaults.get(spec.name, spec.default)) for spec in specs]


def _parameter(spec: Spec, default: Any) -> QgsProcessingParameterDefinition:
    name, label = spec.name.upper(), _label(spec)
    if spec.name in LAYER_TYPES:
        parameter = QgsProcessingParameterFeatureSource(name, label, [LAYER_TYPES[spec.name]], optional=True)
    elif spec.name in ("by", "classes"):
        parameter = QgsProcessingParameterField(name, label, parentLayerParameterName="INPUT", optional=True)
    elif spec.choices:
        parameter = QgsProcessingParameterEnum(name, label, spec.choices, defaultValue=default, usesStaticStrings=True)
    elif isinstance(default, bool):
        parameter = QgsProcessingParameterBoolean(name, label, default)
    else:
        # Text, because QGIS's distance box offers no metres for a lon/lat layer, and the library parses it anyway.
        parameter = QgsProcessingParameterString(name, label, default, optional=True)
        if spec.name in (*LENGTHS, "keep", "map_scale", "min_area"):
            with_editor(parameter)
    parameter.setHelp(tr(spec.help))
    return parameter if spec.name in BASIC else advanced(parameter)


def whole_source(value: Any) -> Any:
    """An input without its selection, filter or limit."""
    return value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value


def with_editor(parameter: QgsProcessingParameterDefinition) -> QgsProcessingParameterDefinition:
    parameter.setMetadata(
        {"widget_wrapper": {"widget_type": WIDGET_TYPE, "class": f"{__package__}.gui.wrappers.FromDialog"}}
    )
    return parameter


def advanced(parameter: QgsProcessingParameterDefinition) -> QgsProcessingParameterDefinition:
    parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return parameter


def option_values(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Any]:
    """What the user gave, for `Options.parse`, apart from the options that are layers."""
    given = {}
    for spec in SPECS.values():
        name = spec.name.upper()
        if spec.name in LAYER_TYPES or algorithm.parameterDefinition(name) is None:
            continue
        if isinstance(spec.default, bool):
            given[spec.name] = algorithm.parameterAsBoolean(parameters, name, context)
        elif text := algorithm.parameterAsString(parameters, name, context).strip():
            given[spec.name] = text
    # A dialog has no "not given", so a default is left out. Another choice may then overrule it.
    for name in given.keys() & {"fit", "model"}:
        if given[name] == algorithm.parameterDefinition(name.upper()).defaultValue():
            del given[name]
    return given
