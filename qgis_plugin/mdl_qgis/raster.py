"""Reads and polygonizes a raster through QGIS's own GDAL."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array, ogr
from qgis.core import QgsRasterLayer

from mdl_gis import Cancelled, MdlError
from mdl_gis.geometry.wkb import Wkb
from mdl_gis.raster.classes import unpinched

from .i18n import tr
from .worker import Progress

#: How QGIS shows a raster that has no georeferencing.
UNREFERENCED = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)


@dataclass(frozen=True)
class Band:
    """One band of a layer, as plain values that any thread may use."""

    source: str
    number: int
    use_file_nodata: bool
    nodata_ranges: list[tuple[float, float]]

    @classmethod
    def of(cls, layer: QgsRasterLayer, number: int) -> Band:
        provider = layer.dataProvider()
        ranges = [(span.min(), span.max()) for span in provider.userNoDataValues(number)]
        ignored = provider.sourceHasNoDataValue(number) and not provider.useSourceNoDataValue(number)
        return cls(layer.source(), number, not ignored, ranges)

    def read(self) -> tuple[np.ndarray, np.ndarray, tuple[float, ...]]:
        """The pixels, which of them hold data, and the geotransform."""
        try:
            dataset = _checked(gdal.Open(self.source))
            band = _checked(dataset.GetRasterBand(self.number))
            pixels = _checked(band.ReadAsArray())
            valid = np.isfinite(pixels)
            if self.use_file_nodata:
                valid &= _checked(band.GetMaskBand().ReadAsArray()) > 0
        except RuntimeError as error:
            raise MdlError(tr("The raster cannot be read: {}").format(error)) from error
        for low, high in self.nodata_ranges:
            # Either end may be NaN, for an open range.
            valid &= (pixels < low) | (pixels > high)
        return pixels, valid, dataset.GetGeoTransform(can_return_null=True) or UNREFERENCED


def _checked(result: Any) -> Any:
    """GDAL raises or returns None, as some other plugin last chose."""
    if result is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    return result


def in_parts(polygons: Wkb) -> Wkb:
    """Each patch as a valid MultiPolygon."""
    import shapely

    from mdl_gis.geometry.shapes import from_wkb, to_wkb

    parts, owners = shapely.get_parts(unpinched(from_wkb(polygons)), return_index=True)
    return to_wkb(shapely.multipolygons(parts, indices=owners)) if len(parts) else polygons


def polygonize(
    labels: np.ndarray, valid: np.ndarray, transform: tuple[float, ...], sieve: int, eight: bool, progress: Progress
) -> tuple[Wkb, np.ndarray]:
    """The patches of whole-number `labels`, which the sieve changes in place, and the label of each."""
    image, mask = gdal_array.OpenArray(labels), gdal_array.OpenArray(valid.view(np.uint8))
    image.SetGeoTransform(transform)
    band, mask_band = image.GetRasterBand(1), mask.GetRasterBand(1)
    store = (ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")).CreateDataSource("")
    patches = store.CreateLayer("patches", None, ogr.wkbPolygon)
    patches.CreateField(ogr.FieldDefn("label", ogr.OFTInteger))

    def report(share: float, *_: Any) -> int:
        return int(progress(share))

    failed = sieve > 1 and gdal.SieveFilter(band, mask_band, band, sieve, 8 if eight else 4, callback=report)
    if failed or gdal.Polygonize(band, mask_band, patches, 0, ["8CONNECTED=8"] if eight else [], callback=report):
        raise MdlError(tr("GDAL could not trace the raster: {}").format(gdal.GetLastErrorMsg()))
    blobs, found = [], []
    for patch in patches:
        if not progress(1):
            raise Cancelled
        blobs.append(patch.GetGeometryRef().ExportToIsoWkb(ogr.wkbNDR))
        found.append(patch.GetFieldAsInteger(0))
    traced = Wkb.from_list(blobs)
    return in_parts(traced) if eight else traced, np.array(found, int)
