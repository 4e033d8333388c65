"""Write vector tiles through pyogrio's GDAL."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyproj

from ..errors import MdlError
from ..geometry.wkb import Wkb
from ..web.projection import MERCATOR
from ..web.tiles import layer_key, write_mbtiles
from ..web.zooms import Level
from .gdal import layers as ogr
from .gdal.dataset import Dataset
from .layer import Layer, is_geometry
from .target import Target


def _pieces(layer: Layer, number: int, wkb: Wkb, rows: np.ndarray) -> Layer:
    """A feature has the same id in every tile."""
    fields = layer.fields.select([field.name for field in layer.fields.schema if not is_geometry(field)])
    fields, ids = (
        fields.take(rows) if fields.num_columns else fields,
        rows + 1 if layer.fids is None else layer.fids[rows],
    )
    return Layer(layer_key(number), fields, wkb, pyproj.CRS(MERCATOR), layer.unused_name("geometry"), ids)


def write(layers: Sequence[Layer], levels: Sequence[Level], target: Target, path: Path) -> None:
    doing = f"write {target.path}"

    def encode(scratch: Path, options: Mapping[str, str], pieces: Sequence[tuple[Wkb, np.ndarray]]) -> None:
        with Dataset.create("MBTiles", str(scratch), str(target.path), list(map("=".join, options.items()))) as dataset:
            for number, (layer, own) in enumerate(zip(layers, pieces)):
                ogr.add_layer(dataset, _pieces(layer, number, *own))
            dataset.close()

    names, store = [target.layer_name or layer.name for layer in layers], path.with_name("all.mbtiles")
    try:
        write_mbtiles(store, names, levels, {"NAME": target.path.stem, **target.dataset_options}, encode)
    except sqlite3.Error as error:
        raise MdlError(f"cannot {doing}: {error}") from error
    if target.driver == "MBTiles":
        store.replace(path)
        return
    with Dataset.open(str(store), str(target.path)) as tiles, Dataset(str(target.path)) as dataset:
        dataset.copy_from(tiles, ["-f", target.driver], doing, str(path))  # From MBTiles it copies tiles as they are.
        dataset.close()
    store.unlink()
