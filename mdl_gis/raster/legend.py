"""The colours and names of a raster's classes, as fields and as a style for QGIS."""

from __future__ import annotations

from typing import NamedTuple
from xml.etree import ElementTree  # nosec B405

import numpy as np

COLOUR, LABEL = "color", "label"


class Legend(NamedTuple):
    #: By value. Colours are #rrggbb.
    colours: dict[int, str]
    labels: dict[int, str]

    @classmethod
    def of_colours(cls, values: np.ndarray) -> Legend:
        """For classes that are their colour, as 0xRRGGBB."""
        return cls({value: f"#{value:06x}" for value in values.tolist()}, {})

    def columns(self, values: np.ndarray) -> dict[str, np.ndarray]:
        classes, which = np.unique(values, return_inverse=True)
        return {
            name: np.array([*map(known.get, classes.tolist())], object)[which]
            for name, known in ((COLOUR, self.colours), (LABEL, self.labels))
            if known
        }

    def style(self, field: str, values: np.ndarray) -> str | None:
        """QML that fills each of these classes with its colour. The outline has it too, which hides seams."""
        if not self.colours:
            return None
        root, add = ElementTree.Element("qgis", version="3.28", styleCategories="Symbology"), ElementTree.SubElement
        renderer = add(root, "renderer-v2", type="categorizedSymbol", attr=field)
        categories, symbols = add(renderer, "categories"), add(renderer, "symbols")
        for name, value in enumerate(np.unique(values).tolist()):
            label, colour = self.labels.get(value) or str(value), self.colours.get(value, "#808080")
            add(categories, "category", value=str(value), label=label, symbol=str(name), render="true")
            fill = add(add(symbols, "symbol", type="fill", name=str(name)), "layer", {"class": "SimpleFill"})
            options, colour = add(fill, "Option", type="Map"), ",".join(map(str, bytes.fromhex(colour[1:] + "ff")))
            for option, text in ("color", colour), ("outline_color", colour), ("outline_width", "0"):
                add(options, "Option", type="QString", name=option, value=text)
        return ElementTree.tostring(root, "unicode")


def labels_in(vrt: str | bytes, band: int) -> dict[int, str]:
    """The category names in GDAL's description of a raster, or else the names in its attribute table."""
    # GDAL has just written this XML, so it declares no entity.
    described = ElementTree.fromstring(vrt).findall("VRTRasterBand")[band - 1]  # nosec B314
    names = dict(enumerate(name.text for name in described.findall("CategoryNames/Category")))
    uses = [field.findtext("Usage") for field in described.findall("GDALRasterAttributeTable/FieldDefn")]
    if not names and _NAME in uses:
        for number, row in enumerate(described.findall("GDALRasterAttributeTable/Row")):
            value = int(float(row[uses.index(_VALUE)].text or 0)) if _VALUE in uses else number
            names[value] = row[uses.index(_NAME)].text
    return {value: name for value, name in names.items() if name}


#: What GDAL calls the use of a column in an attribute table.
_NAME, _VALUE = "2", "5"
