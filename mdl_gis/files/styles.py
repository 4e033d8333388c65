"""The styles that QGIS saves with a layer: in a table of its database, or in a file beside it."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from .gdal.dataset import Dataset
from .gdal.layers import to_dataset
from .layer import Layer

STYLES = "layer_styles"
_LAYER = "f_table_name"


def write_table(styles: Layer, names: Mapping[str, str], dataset: Dataset) -> None:
    """Copy the styles of the layers in `names`, under their new names. Other layers keep theirs."""
    import pyarrow.compute as pc  # Slow to import, and seldom needed.

    position = pc.index_in(styles.fields[_LAYER], pa.array(list(names), pa.string()))
    wanted = position.is_valid().to_numpy()
    column = styles.fields.schema.get_field_index(_LAYER)
    renamed = pa.array(list(names.values()), pa.string()).take(position)
    fields = styles.fields.set_column(column, styles.fields.field(column), renamed).filter(wanted)
    if not fields.num_rows:
        return
    ids = "-preserve_fid"
    if STYLES in dataset.layers():
        ids = "-unsetFid"
        for name in fields[_LAYER].unique().to_pylist():
            literal = name.replace("'", "''")
            dataset.execute(f"DELETE FROM {STYLES} WHERE {_LAYER} = '{literal}'")
    rows = replace(styles, fields=fields, fids=None if styles.fids is None else styles.fids[wanted])
    dataset.copy_from(to_dataset(rows), ["-append", ids], f"write {dataset.name}")


def table_of(layer: Layer, qml: str) -> Layer:
    """A table in which this is the default style of a new layer in a GeoPackage."""
    row = {
        "f_table_catalog": "",
        "f_table_schema": "",
        _LAYER: layer.name,
        "f_geometry_column": layer.unused_name("geom"),
    }
    row |= {"styleName": "classes", "styleQML": qml, "styleSLD": "", "description": "", "owner": "", "ui": ""}
    fields = pa.Table.from_pylist([{**row, "useAsDefault": True, "update_time": datetime.now(UTC)}])
    return Layer(STYLES, fields, None, None)


def copy_file(source: Path, target: Path, staged: Path) -> None:
    """Copy the source's .qml, unless the target has a style of its own."""
    if source.is_file() and source.with_suffix(".qml").is_file() and not target.with_suffix(".qml").exists():
        shutil.copyfile(source.with_suffix(".qml"), staged.with_name(target.stem + ".qml"))
