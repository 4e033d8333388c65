"""Puts the editors into Processing's dialogs. The parameters stay text, as commands and models give them."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingParameters, QgsProject
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsGui,
    QgsProcessingGui,
    QgsProcessingParameterWidgetFactoryInterface,
)
from qgis.PyQt.QtWidgets import QLabel, QWidget

from mdl_gis.options import LENGTHS, PER_FEATURE

from ..i18n import tr
from ..parameters import WIDGET_TYPE, whole_source
from . import editors

#: In the dialog of a single run, the first of these shows the one choice among all three.
AMOUNTS = ("KEEP", "TOLERANCE", "MAP_SCALE")
#: The Python halves of the widgets that exist. Qt still reads them, and would crash if they were collected.
_alive: dict[int, tuple[QWidget, QWidget]] = {}


class Wrapper(QgsAbstractProcessingParameterWidgetWrapper):
    editor: editors.Editor

    @property
    def name(self) -> str:
        return self.parameterDefinition().name()

    def editor_for(self, name: str) -> editors.Editor:
        if name.lower() in LENGTHS:
            return editors.length_editor(takes_field=name.lower() in PER_FEATURE)
        if name == "MAP_SCALE":
            return editors.ScaleEditor(self.widgetContext().mapCanvas())
        others = {"KEEP": editors.KeepEditor, "MIN_AREA": editors.area_editor, "MAX_SIZE": editors.size_editor}
        return others.get(name, editors.FieldEditor)()

    def new_editor(self) -> editors.Editor:
        return self.editor_for(self.name)

    def createWidget(self) -> QWidget:
        self.editor = self.new_editor()
        self.editor.setToolTip(self.parameterDefinition().toolTip())
        self.editor.changed.connect(self._announce)
        # QGIS cuts what is returned off from its Python half, so the editor goes in a frame.
        frame, key = editors.Editor(self.editor), id(self.editor)
        _alive[key] = frame, self.editor
        self.editor.destroyed.connect(lambda: _alive.pop(key, None))
        if not self.is_shown():
            frame.hide()
        return frame

    def is_shown(self) -> bool:
        return True

    def _announce(self) -> None:
        self.widgetValueHasChanged.emit(self)

    def setWidgetValue(self, value: Any, context: QgsProcessingContext) -> None:
        self.set_text(QgsProcessingParameters.parameterAsString(self.parameterDefinition(), value, context).strip())

    def set_text(self, text: str) -> None:
        self.editor.set_text(text)

    def widgetValue(self) -> Any:
        return self.editor.text() or None

    def postInitialize(self, wrappers: list[Any]) -> None:
        super().postInitialize(wrappers)
        for other in wrappers:
            if other.parameterDefinition().name() in ("INPUT", "LAYERS"):
                other.widgetValueHasChanged.connect(self._follow)
                self._follow(other)

    def _follow(self, source: Any) -> None:
        context, value = QgsProcessingContext(), whole_source(source.parameterValue())
        context.setProject(QgsProject.instance())
        layers = QgsProcessingParameters.parameterAsLayerList(source.parameterDefinition(), value, context)
        # The value stays the same, and a dialog that is still being built crashes if it hears of a change.
        self.editor.blockSignals(True)
        self.editor.set_layers(layers)
        self.editor.blockSignals(False)


class AmountWrapper(Wrapper):
    amount: editors.AmountEditor | None = None

    def is_shown(self) -> bool:
        return self.name == AMOUNTS[0]

    def createLabel(self) -> QLabel | None:
        if not self.is_shown():
            return None
        label = super().createLabel()
        label.setText(tr("How much to simplify"))
        return label

    def new_editor(self) -> editors.Editor:
        if self.is_shown():
            self.amount = editors.AmountEditor({name: self.editor_for(name) for name in AMOUNTS})
        return self.amount or editors.Editor()

    def postInitialize(self, wrappers: list[Any]) -> None:
        self.amount = next(each.amount for each in wrappers if isinstance(each, AmountWrapper) and each.amount)
        super().postInitialize(wrappers)

    def set_text(self, text: str) -> None:
        if self.amount:
            self.amount.set_text_of(self.name, text)

    def widgetValue(self) -> Any:
        return (self.amount and self.amount.text_of(self.name)) or None


def _wrapper(parameter: Any, kind: Any) -> Wrapper:
    as_one = kind == QgsProcessingGui.WidgetType.Standard and parameter.name() in AMOUNTS
    return (AmountWrapper if as_one else Wrapper)(parameter, kind)


class FromDialog:
    """How the dialogs of QGIS 3 get a wrapper. Through the registry, they would lose its Python half."""

    def __new__(cls, parameter: Any, dialog: Any, *_: Any, **__: Any) -> Any:
        name, kinds = type(dialog).__name__, QgsProcessingGui.WidgetType
        if name == "ModelerParametersDialog":
            registry = QgsGui.processingGuiRegistry()
            made = registry.createModelerParameterWidget(dialog.model, dialog.childId, parameter, dialog.context)
        else:
            made = _wrapper(parameter, kinds.Batch if name == "BatchAlgorithmDialog" else kinds.Standard)
        made.setDialog(dialog)
        return made


class Factory(QgsProcessingParameterWidgetFactoryInterface):
    def parameterType(self) -> str:
        return WIDGET_TYPE

    def createWidgetWrapper(self, parameter: Any, kind: Any) -> Wrapper:
        return _wrapper(parameter, kind)

    def compatibleParameterTypes(self) -> list[str]:
        return ["string", "number", "distance", "scale", "field"]

    def compatibleOutputTypes(self) -> list[str]:
        return ["outputString", "outputNumber", "outputVariant"]
