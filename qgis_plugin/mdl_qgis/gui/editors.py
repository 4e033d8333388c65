"""Widgets for the options that are text with a unit, such as 5m, 10% and 1:50k."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsUnitTypes, QgsVectorLayer
from qgis.gui import QgsDoubleSpinBox, QgsScaleWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QWidget

from mdl_gis import OptionError
from mdl_gis.options import SPECS

from ..i18n import tr

#: Stands among the units for a value that is a field's name.
_FIELD = "field"


class Editor(QWidget):
    """Its text is what a command would give, or empty."""

    changed = pyqtSignal()

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in parts:
            layout.addWidget(part, 1)

    def text(self) -> str:
        raise NotImplementedError

    def set_text(self, text: str) -> None:
        raise NotImplementedError

    def set_layers(self, layers: list[Any]) -> None:
        """The inputs that are chosen in the dialog."""


class FieldEditor(Editor):
    """Offers the fields of all inputs."""

    def __init__(self) -> None:
        self.names = QComboBox(editable=True)
        super().__init__(self.names)
        self.names.currentTextChanged.connect(self.changed)

    def text(self) -> str:
        return self.names.currentText()

    def set_text(self, text: str) -> None:
        self.names.setCurrentText(text)

    def set_layers(self, layers: list[Any]) -> None:
        text, vectors = self.text(), [layer for layer in layers if isinstance(layer, QgsVectorLayer)]
        self.names.clear()
        self.names.addItems(list(dict.fromkeys(name for layer in vectors for name in layer.fields().names())))
        self.set_text(text)


class _Number(QgsDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__()
        self.setDecimals(12)
        self.setRange(-1, 1e12)
        self.setClearValue(-1, tr("Not set"))
        self.clear()

    def textFromValue(self, value: float) -> str:
        return f"{value:.12f}".rstrip("0").rstrip(".").replace(".", self.locale().decimalPoint())


class QuantityEditor(Editor):
    """A number and its unit. What it cannot show as those, it shows as text."""

    def __init__(self, units: dict[str, str], takes_field: bool = False) -> None:
        self.number, self.field, self.unit = _Number(), FieldEditor(), QComboBox()
        super().__init__(self.number, self.field, self.unit)
        for unit, label in {**units, **({_FIELD: tr("from a field")} if takes_field else {})}.items():
            self.unit.addItem(label, unit)
        self.field.hide()
        self.unit.currentIndexChanged.connect(self._unit_changed)
        self.number.valueChanged.connect(self.changed)
        self.field.changed.connect(self.changed)

    def _is_text(self) -> bool:
        return self.unit.currentData() in (_FIELD, None)

    def _unit_changed(self) -> None:
        self.number.setHidden(self._is_text())
        self.field.setHidden(not self._is_text())
        self.changed.emit()

    def text(self) -> str:
        if self._is_text():
            return self.field.text()
        return "" if self.number.value() == -1 else f"{self.number.value():.15g}{self.unit.currentData()}"

    def set_text(self, text: str) -> None:
        match = re.fullmatch(r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)\s*(.*)", text)
        unit = self.unit.findData(match[2]) if match else -1
        self.number.setValue(float(match[1]) if match and unit >= 0 else -1)
        self.field.set_text(text if unit < 0 else "")
        if text:
            self.unit.setCurrentIndex(self.unit.findData(_FIELD) if unit < 0 else unit)

    def set_layers(self, layers: list[Any]) -> None:
        self.field.set_layers(layers)


class GroundEditor(QuantityEditor):
    """A length or an area. It starts in metres or hectares, which also work in lon/lat, unless there is no CRS."""

    def __init__(self, units: dict[str, str], own: str, takes_field: bool = False) -> None:
        super().__init__({**units, "": own}, takes_field)
        self._own = own

    def set_layers(self, layers: list[Any]) -> None:
        super().set_layers(layers)
        crs, plain = layers[0].crs() if layers else None, self.unit.findData("")
        named = f" ({QgsUnitTypes.toString(crs.mapUnits())})" if crs and crs.isValid() else ""
        self.unit.setItemText(plain, self._own + named)
        if not self.text() and not self._is_text():
            self.unit.setCurrentIndex(plain if crs and not crs.isValid() else 0)


def length_editor(takes_field: bool = False) -> Editor:
    metric = {"m": tr("meters"), "km": tr("kilometers"), "cm": tr("centimeters"), "mm": tr("millimeters")}
    return GroundEditor(
        {**metric, "ft": tr("feet"), "yd": tr("yards"), "mi": tr("miles")}, tr("layer units"), takes_field
    )


def area_editor() -> Editor:
    metric = {"ha": tr("hectares"), "m2": tr("square meters"), "km2": tr("square kilometers")}
    return GroundEditor({**metric, "acre": tr("acres"), "px": tr("pixels")}, tr("square layer units"))


def size_editor() -> Editor:
    return QuantityEditor({"kB": "kB", "MB": "MB"})


class KeepEditor(QuantityEditor):
    def __init__(self) -> None:
        super().__init__({"%": tr("% of the vertices"), "": tr("vertices")})

    def set_text(self, text: str) -> None:
        is_share = re.fullmatch(r"0?\.\d+|1(\.0*)?", text)
        super().set_text(f"{100 * float(text):.15g}%" if is_share else text)


class ScaleEditor(Editor):
    def __init__(self, canvas: Any) -> None:
        self.scale = QgsScaleWidget()
        super().__init__(self.scale)
        self.scale.setMapCanvas(canvas)
        self.scale.setShowCurrentScaleButton(canvas is not None)
        self.scale.setAllowNull(True)
        self.scale.setNull()
        self.scale.scaleChanged.connect(self.changed)

    def text(self) -> str:
        return "" if self.scale.isNull() else f"1:{self.scale.scale():.0f}"

    def set_text(self, text: str) -> None:
        try:
            self.scale.setScale(SPECS["map_scale"].parse("map_scale", text))
        except OptionError:
            self.scale.setNull()


class AmountEditor(Editor):
    """One choice among the parameters that exclude each other."""

    def __init__(self, editors: dict[str, Editor]) -> None:
        self.choice, self.editors = QComboBox(), editors
        super().__init__(self.choice, *editors.values())
        self.choice.addItem(tr("Automatic: only noise"), "")
        labels = {"KEEP": tr("Keep a share or count"), "TOLERANCE": tr("Tolerance"), "MAP_SCALE": tr("Map scale")}
        for name, editor in editors.items():
            self.choice.addItem(labels[name], name)
            self.layout().setStretchFactor(editor, 3)
            editor.changed.connect(self.changed)
        self.choice.currentIndexChanged.connect(self._show_chosen)
        self._show_chosen()

    def _show_chosen(self) -> None:
        for name, editor in self.editors.items():
            editor.setHidden(name != self.choice.currentData())
        self.changed.emit()

    def text_of(self, name: str) -> str:
        return self.editors[name].text() if name == self.choice.currentData() else ""

    def set_text_of(self, name: str, text: str) -> None:
        self.editors[name].set_text(text)
        if text or name == self.choice.currentData():
            self.choice.setCurrentIndex(self.choice.findData(name) if text else 0)

    def set_layers(self, layers: list[Any]) -> None:
        for editor in self.editors.values():
            editor.set_layers(layers)
