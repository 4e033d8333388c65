"""Reads a raster through QGIS's own GDAL."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import Qgis, QgsRasterLayer

from mdl_gis import MdlError
from mdl_gis.raster.classes import Image, packed
from mdl_gis.raster.legend import Legend, labels_in

from .i18n import tr

#: How QGIS shows a raster that has no georeferencing.
UNREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)


@dataclass(frozen=True)
class Band:
    """One band of a layer, as plain values that any thread may use."""

    source: str
    number: int
    use_file_nodata: bool
    nodata_ranges: list[tuple[float, float]]
    #: Whether the band is the red of a picture.
    in_colours: bool

    @classmethod
    def of(cls, layer: QgsRasterLayer, number: int) -> Band:
        provider = layer.dataProvider()
        ranges = [(span.min(), span.max()) for span in provider.userNoDataValues(number)]
        ignored = provider.sourceHasNoDataValue(number) and not provider.useSourceNoDataValue(number)
        kinds, kind = (
            [provider.colorInterpretation(band) for band in range(1, layer.bandCount() + 1)],
            Qgis.RasterColorInterpretation,
        )
        return cls(
            layer.source(),
            number,
            not ignored,
            ranges,
            number == 1 and kinds[:3] == [kind.RedBand, kind.GreenBand, kind.BlueBand],
        )

    def read(self) -> Image:
        """A picture that the layer shows in its own colours is read as those."""
        try:
            dataset = checked(gdal.Open(self.source))
            band = checked(dataset.GetRasterBand(self.number))
            pixels = checked(band.ReadAsArray())
            valid, legend = np.isfinite(pixels), None
            if self.in_colours and pixels.dtype == np.uint8:
                pixels = packed(checked(dataset.ReadAsArray()))
            else:
                legend = _legend(dataset, self.number)
            if self.use_file_nodata:
                valid &= checked(band.GetMaskBand().ReadAsArray()) > 0
        except RuntimeError as error:
            raise MdlError(tr("The raster cannot be read: {}").format(error)) from error
        for low, high in self.nodata_ranges:
            # Either end may be NaN, for an open range.
            valid &= (pixels < low) | (pixels > high)
        x, ux, vx, y, uy, vy = dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED
        return Image(pixels, valid, (ux, vx, x, uy, vy, y), legend)


def _legend(dataset: Any, number: int) -> Legend:
    table = dataset.GetRasterBand(number).GetColorTable()
    colours = {
        value: "#" + bytes(table.GetColorEntry(value)[:3]).hex() for value in range(table.GetCount() if table else 0)
    }
    described = checked(gdal.GetDriverByName("VRT").CreateCopy("", dataset)).GetMetadata("xml:VRT")[0]
    return Legend(colours, labels_in(described, number))


def checked(result: Any) -> Any:
    """GDAL raises or returns None, as some other plugin last chose."""
    if result is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    return result
