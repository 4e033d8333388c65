"""Writes vector tiles through QGIS's own GDAL."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsProcessingException, QgsProcessingFeedback

from mdl_gis.geometry.wkb import Wkb

from .features import Features, batches
from .i18n import tr
from .raster import checked


class Table(NamedTuple):
    """A layer's feature ids and attributes."""

    ids: list[int]
    rows: list[dict[str, Any]]

    @classmethod
    def of(cls, layer: Features) -> Table:
        return cls([feature.id() for feature in layer.features], layer.properties())

    def add_fields(self, layer: Any) -> None:
        for name in self.rows[0] if self.rows else ():
            kinds = {type(row[name]) for row in self.rows} - {type(None)}
            kind = ogr.OFTInteger64 if kinds == {int} else ogr.OFTReal if kinds <= {int, float} else ogr.OFTString
            field = ogr.FieldDefn(name, ogr.OFTInteger if kinds == {bool} else kind)
            field.SetSubType(ogr.OFSTBoolean if kinds == {bool} else ogr.OFSTNone)
            layer.CreateField(field)

    def add_feature(self, layer: Any, row: int, blob: bytes) -> None:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetFID(self.ids[row])
        feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(blob))
        for number, value in enumerate(self.rows[row].values()):
            if value is not None:
                feature.SetField(number, json.dumps(value) if isinstance(value, (list, dict)) else value)
        if layer.CreateFeature(feature):
            raise RuntimeError(gdal.GetLastErrorMsg())


def _is_pmtiles(path: Path) -> bool:
    return path.suffix.lower() == ".pmtiles"


def check(target: Path) -> None:
    if _is_pmtiles(target) and not gdal.GetDriverByName("PMTiles"):
        raise QgsProcessingException(tr("PMTiles needs GDAL 3.8, and this QGIS has an older one: save as MBTiles."))


def write(
    path: Path, names: list[str], tables: list[Table], levels: list[Any], feedback: QgsProcessingFeedback
) -> None:
    from mdl_gis.web.projection import MERCATOR
    from mdl_gis.web.tiles import layer_key, write_mbtiles

    def encode(scratch: Path, options: Mapping[str, str], pieces: Sequence[tuple[Wkb, np.ndarray]]) -> None:
        crs, driver = osr.SpatialReference(), gdal.GetDriverByName("MBTiles")
        crs.SetFromUserInput(MERCATOR)
        # GDAL writes the tiles when the last reference to the dataset goes.
        dataset = checked(driver.Create(str(scratch), 0, 0, 0, gdal.GDT_Unknown, list(map("=".join, options.items()))))
        for number, (table, (wkb, rows)) in enumerate(zip(tables, pieces)):
            layer = checked(dataset.CreateLayer(layer_key(number), crs))
            table.add_fields(layer)
            for batch in batches(zip(rows.tolist(), wkb.to_list()), len(rows), feedback):
                for row, blob in batch:
                    table.add_feature(layer, row, blob)

    try:
        store = path.with_name("all.sqlite.mbtiles")
        write_mbtiles(store, names, levels, {"NAME": path.stem}, encode)
        if _is_pmtiles(path):
            checked(gdal.VectorTranslate(str(path), str(store), format="PMTiles"))
        else:
            store.replace(path)
    except (RuntimeError, sqlite3.Error) as error:
        raise QgsProcessingException(tr("The output could not be written: {}").format(error)) from error
