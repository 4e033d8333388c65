"""What all the algorithms share, and what those that run the engine share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from itertools import chain
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureSink,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from mdl_gis import Cancelled, MdlError

from .. import accelerator, library
from ..features import Schema, crs_text
from ..help import help_page
from ..i18n import tr
from ..parameters import LAYER_TYPES, option_parameters, option_values
from ..report import summary_outputs
from ..style import Style
from ..surroundings import geometries_in, to_shapely
from ..worker import Progress, begin_step, in_steps, run_cancellably


class Step(IntEnum):
    """The parts of the progress bar."""

    READ = 0
    SIMPLIFY = 1
    WRITE = 2


class Algorithm(QgsProcessingAlgorithm):
    """Subclasses write `work`, and find the run's parameters, context and feedback on `self`."""

    def createInstance(self) -> Algorithm:
        return type(self)()

    def _provider(self) -> Any:
        return QgsApplication.processingRegistry().providerById("mdl")

    def icon(self) -> QIcon:
        return self._provider().icon()

    def svgIconPath(self) -> str:
        return self._provider().svgIconPath()

    def helpUrl(self) -> str:
        return help_page(self)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        # QGIS makes a new instance for each run.
        self.parameters, self.context, self.feedback = parameters, context, feedback or QgsProcessingFeedback()
        try:
            return self.work()
        except Cancelled:
            return {}
        except (MdlError, QgsProcessingException) as error:
            failure = str(error)
        finally:
            # The instance may linger, and must not keep the run's layers and files open.
            self.__dict__.clear()
        # QGIS never frees the traceback of what it catches, so this one must not lead to the features read.
        raise QgsProcessingException(failure)

    def work(self) -> dict[str, Any]:
        raise NotImplementedError


class EngineAlgorithm(Algorithm):
    """Subclasses write `simplify`, which runs once the engine is loaded."""

    def tags(self) -> list[str]:
        return tr("simplify,generalize,topology,coverage,smooth,staircase,vertices").split(",")

    def add_options(self, without: Collection[str] = (), defaults: Mapping[str, Any] | None = None) -> None:
        for parameter in option_parameters(without, defaults or {}):
            self.addParameter(parameter)
        for output in summary_outputs():
            self.addOutput(output)

    def work(self) -> dict[str, Any]:
        if not accelerator.load_engine(self.feedback):
            advice = accelerator.why_none_fits() or tr('Run "Install accelerator" (mdl:installaccelerator).')
            slower = tr("The result is the same, but far slower.")
            self.feedback.pushWarning(f"{accelerator.why_uncompiled()} {slower} {advice}")
            if not accelerator.why_none_fits():
                self._provider().ran_uncompiled.emit()
        self.steps = in_steps(len(Step), self.feedback)
        return self.simplify()

    def simplify(self) -> dict[str, Any]:
        raise NotImplementedError

    def step(self, step: Step) -> QgsProcessingFeedback:
        return begin_step(self.steps, step)

    def parts_of(self, step: Step, count: int) -> Iterator[QgsProcessingFeedback]:
        parts = in_steps(count, self.step(step))
        for part in range(count):
            yield begin_step(parts, part)

    def text(self, name: str) -> str:
        return self.parameterAsString(self.parameters, name, self.context).strip()

    def source(self, name: str) -> QgsProcessingFeatureSource:
        source = self.parameterAsSource(self.parameters, name, self.context)
        if source is None:
            raise QgsProcessingException(self.invalidSourceError(self.parameters, name))
        return source

    def sink(self, schema: Schema) -> tuple[QgsFeatureSink, str]:
        sink, destination = self.parameterAsSink(self.parameters, "OUTPUT", self.context, *schema)
        if sink is None:
            raise QgsProcessingException(self.invalidSinkError(self.parameters, "OUTPUT"))
        return sink, destination

    def load_with(self, style: Style | None, destination: str) -> None:
        if style is not None and self.context.willLoadLayerOnCompletion(destination):
            self.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(style.kept())

    def given(self, crs: QgsCoordinateReferenceSystem, neighbours: Iterable[QgsGeometry] | None = None) -> dict:
        """The options for `Options.parse`. Unselected `neighbours` are barriers: they and their borders stay."""
        given = option_values(self, self.parameters, self.context)
        if "precision" in given:
            library.require("shapely")
        if crs.isValid():
            library.require("pyproj")
            given["crs"] = crs_text(crs)
        layers = {
            name: geometries_in(crs, self.source(name.upper()), self.context)
            for name in LAYER_TYPES
            if self.parameters.get(name.upper())
        }
        if neighbours is not None:
            layers["barriers"] = chain(layers.get("barriers", ()), neighbours)
        return given | {name: to_shapely(geometries, self.steps) for name, geometries in layers.items()}

    def run_engine(self, run: Callable[[dict[str, Any]], Any], given: dict[str, Any], *lazy: str) -> Any:
        """The figures of `run(options)`, with the summary and the other `lazy` ones worked out."""
        from mdl_gis.figures.figures import Figures

        def work(progress: Progress) -> Any:
            figures = Figures(run({**given, "progress": progress}))
            for name in ("brief", *lazy):
                getattr(figures, name)
            return figures

        return run_cancellably(work, self.step(Step.SIMPLIFY))
