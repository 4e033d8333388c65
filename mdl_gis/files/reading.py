"""Reading a vector source, with ogr2ogr's ways of choosing and reprojecting."""

from __future__ import annotations

import logging
import os
import re
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from ..errors import MdlError
from ..geometry.mappings import collection_text
from ..geometry.wkb import type_codes
from . import csv, formats, geojson, limits, parquet, topojson
from .gdal import layers as ogr
from .gdal.dataset import Dataset, argument, identify
from .kml import Kml
from .layer import Layer
from .styles import STYLES

_log = logging.getLogger("mdl_gis")

#: rasterio's GDAL reads these, whether or not pyogrio's does.
_RASTER_SUFFIXES = (".tif", ".tiff", ".img", ".jp2", ".png", ".nc", ".asc")
#: GDAL's way to name one variable of a file, such as NETCDF:cover.nc:class.
_VARIABLE = re.compile(r"(?i)(NETCDF|HDF4_\w+|HDF5|ZARR|GTIFF_DIR):")
#: Keep GeoJSON's foreign members. The @ hides it from other drivers.
_OPEN_OPTIONS = ("@NATIVE_DATA=YES",)
#: GDAL shows each GPX point twice: in its line, and here with its time.
_GPX_POINTS = ("track_points", "route_points")


@dataclass
class Selection:
    """What to take from a source."""

    layers: Sequence[str] = ()
    #: ogr2ogr's own arguments, such as ["-where", "area > 5", "-t_srs", "EPSG:3857"].
    arguments: Sequence[str] = ()
    open_options: Sequence[str] = ()
    # Rows that keep their ids come in the order of those ids, which a query's or a GeoJSON file's need not be in.
    sql_ids: bool = False
    geojson_ids: bool = False

    @property
    def filters(self) -> bool:
        return bool({"-where", "-spat", "-sql"} & set(self.arguments))


@dataclass
class Contents:
    layers: list[Layer]
    #: QGIS's table of saved styles.
    styles: Layer | None = None
    #: The names of the layers that were read, or with `-sql` may have been.
    names: list[str] = field(default_factory=list)


def is_remote(name: str) -> bool:
    """Whether a name is one of GDAL's own: a URL, a connection string or a virtual path."""
    return not os.path.exists(name) and bool(re.match(r"/vsi|\w{2,}:", name))


def is_raster(name: str) -> bool:
    """Whether a source is a raster. A GeoPackage with both tiles and features is taken for its features."""
    if name.lower().endswith(_RASTER_SUFFIXES) or _VARIABLE.match(name):
        return True
    # GDAL would take a KML file that has a picture on the ground for that picture.
    if not os.path.isfile(name) or formats.source_format(Path(name)) in formats.NEVER_RASTERS:
        return False
    if not identify(os.path.abspath(name), raster=True):
        return False
    with Dataset.open(os.path.abspath(name), name, raster=True) as dataset:
        return not dataset.layers() and dataset.bands > 0


def raster_name(name: str) -> str:
    """The name for a raster's layer: its file's, or its variable's."""
    return re.split("[:/]", name)[-1] if _VARIABLE.match(name) else Path(name).stem


def locate(name: str, *, limited: bool) -> str:
    """The name by which GDAL opens a source that is there, complete and, if `limited`, not too large."""
    path, size = _unpacked(name)
    if limited:
        limits.refuse_oversized(name, size)
    return path


def _check_sidecars(path: Path) -> None:
    """GDAL reads a Shapefile whose table it cannot open as if it had no fields."""
    files = {file.suffix.lower(): file for file in formats.dataset_files(path)}
    if ".shx" not in files:
        raise MdlError(f"{path} is incomplete: its index {path.stem}.shx is missing")
    if ".dbf" not in files:
        _log.warning(f"{path} has no {path.stem}.dbf, so it has no fields")
        return
    with files[".dbf"].open("rb") as table:
        head = table.read(32)
    if len(head) < 32 or files[".dbf"].stat().st_size < int.from_bytes(head[8:10], "little"):
        raise MdlError(f"{files['.dbf']} is cut short")


def _unpacked(name: str) -> tuple[str, int]:
    """The name by which GDAL opens a source, and its size unpacked."""
    path = Path(name)
    if is_remote(name):
        return name, 0
    if not path.exists():
        raise MdlError(f"{name}: no such file")
    if path.is_file() and path.stat().st_size == 0:
        raise MdlError(f"{name} is empty")
    if path.suffix.lower() not in (".zip", ".shz"):
        if path.suffix.lower() == ".shp":
            _check_sidecars(path)
        return str(path.absolute()), formats.file_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(member.filename): member.file_size for member in archive.infolist()}
    except zipfile.BadZipFile as error:
        raise MdlError(f"{name} is not a zip file, or is cut short") from error
    files = [member for member in members if not member.name.startswith("._")]
    folders = {member.parent for member in files if member.suffix.lower() in (".shp", ".gdbtable")}
    if len(folders) > 1:
        raise MdlError(f"{name} has layers in several folders: name one, as in /vsizip/{name}/{min(folders)}")
    inside = folders.pop() if folders else (files[0] if len(files) == 1 else "")
    return str(PurePosixPath(f"/vsizip/{{{path.absolute().as_posix()}}}") / inside), sum(members.values())


def choose_layers(available: Sequence[str], wanted: Sequence[str], name: str) -> list[str]:
    """As in GDAL, a layer's name may be given in any case."""
    folded = {layer.lower(): layer for layer in available}
    for layer in wanted:
        if layer.lower() not in folded:
            raise MdlError(f"{name} has no layer {layer!r}; it has {', '.join(available) or 'none'}")
    chosen = [layer if layer in available else folded[layer.lower()] for layer in wanted]
    return list(dict.fromkeys(chosen or available))


def select(layer: Layer, selection: Selection, name: str) -> Layer:
    """Apply a selection to the only layer of a source that GDAL did not read."""
    choose_layers([layer.name], selection.layers, name)
    if selection.arguments or _is_foreign(layer):
        return ogr.translate(layer, selection.arguments)
    return layer


def _is_foreign(layer: Layer) -> bool:
    """Whether some WKB is big-endian or not ISO, which a pass through GDAL mends."""
    return layer.wkb is not None and bool((type_codes(layer.wkb) < 0).any())


def _read(dataset: Dataset, name: str, handle: int, selection: Selection) -> Layer:
    ids, numbered = ["-preserve_fid"], False
    if dataset.origin == formats.GEOJSON:
        numbered = ogr.has_json_ids(dataset, handle)
        # Left to itself, GDAL turns a property called id into the feature id, and it is a field no more.
        ids = ["-preserve_fid" if numbered and selection.geojson_ids else "-unsetFid", "-lco", "FID="]
    arguments = [*selection.arguments, *ids, argument(name, "the layer")]
    annotated = "JSON" in dataset.origin or formats.holds(dataset.origin, "FEATURE_STYLES_READ")
    if selection.arguments or annotated:
        layer = ogr.copy_layer(dataset, arguments)
    else:
        template = Dataset.in_memory(dataset.name)
        template.copy_from(dataset, ["-limit", "0", *arguments], f"read {dataset.name}")
        layer = ogr.read_layer(handle, template, filled=False)
        if _is_foreign(layer):
            layer = ogr.copy_layer(dataset, arguments)
    # FlatGeobuf's reader takes a cut between two features for the end.
    whole = dataset.origin == "FlatGeobuf" and not selection.filters
    if whole and (count := ogr.stated_count(handle)) > len(layer):
        raise MdlError(f"{dataset.name} is cut short: it has {len(layer):,} of its {count:,} features")
    if numbered:
        layer.fid_name = "id"
    if dataset.origin == formats.SHAPEFILE:
        layer.encoding = ogr.shapefile_encoding(handle)
    layer.takes_part = dataset.origin != formats.GPX or name not in _GPX_POINTS
    return layer


def _placemarks_in(path: Path, name: str) -> int:
    document = Kml(path, name)
    if beyond := document.beyond_features():
        _log.warning(f"{name} has {', '.join(beyond)}, which stay whole only from KML to KML with no GDAL flag")
    return document.placemarks


def _csv_options(path: str, name: str, given: Sequence[str]) -> list[str]:
    """A first reading shows whether every row's geometry can be read. If so, its text need not be a field too."""
    options = csv.open_options(path, name, given)
    with Dataset.open(path, name, ["KEEP_GEOM_COLUMNS=YES", *options]) as dataset:
        layer = ogr.read_layer(ogr.only_layer(dataset), dataset, filled=False, quiet=True)
    if csv.geometry_text(layer, name):
        return [*options, "KEEP_GEOM_COLUMNS=NO"]
    return [*given, csv.LONG_LINES]


def _read_topojson(path: Path, name: str, selection: Selection) -> Contents:
    """Each object goes to GDAL as GeoJSON, since its own reader loses heights and collections."""
    source, layers = topojson.read(path, name), []
    names = choose_layers(list(source.layers), selection.layers, name)
    if "-sql" in selection.arguments and len(names) > 1:
        raise MdlError(f"-sql works on one object of a TopoJSON file, and {name} has {', '.join(names)}: name one")
    with tempfile.TemporaryDirectory() as folder:
        for layer in names:
            members, file = (
                {"type": "FeatureCollection", **source.members, "name": layer},
                Path(folder, "object.geojson"),
            )
            file.write_text(collection_text(members, source.layers[layer]), "utf-8", "backslashreplace")
            layers += read_source(str(file), replace(selection, layers=())).layers
    if source.crs is None and not {"-a_srs", "-s_srs"} & set(selection.arguments):
        if "-t_srs" in selection.arguments:
            raise MdlError(f"{name} has no CRS, and is not in lon/lat: give -s_srs")
        layers = [ogr.translate(layer, ["-a_srs", "None"]) for layer in layers]
    return Contents(layers, names=names)


def read_source(name: str, selection: Selection) -> Contents:
    is_parquet = formats.is_parquet(Path(name))
    path = locate(name, limited=is_parquet or not selection.filters)
    if is_parquet:
        layer = parquet.read(Path(name))
        return Contents([select(layer, selection, name)], names=[layer.name])
    kind, options, placemarks = formats.source_format(Path(path)), [*selection.open_options, *_OPEN_OPTIONS], 0
    if kind == formats.TOPOJSON:
        return _read_topojson(Path(path), name, selection)
    if kind == formats.GEOJSON and os.path.getsize(path) <= limits.MAX_BYTES:
        geojson.read(Path(path), name)  # GDAL skips a malformed feature without a word.
    elif kind == formats.LIBKML:
        placemarks = _placemarks_in(Path(path), name)
    elif kind == formats.CSV or path.lower().endswith(formats.extensions(formats.CSV)):
        options = _csv_options(path, name, selection.open_options)
    with Dataset.open(path, name, options) as dataset:
        handles = dataset.layers()
        if placemarks and (found := sum(dataset.counts().values())) < placemarks:
            raise MdlError(f"GDAL reads only {found:,} of the {placemarks:,} placemarks of {name}: write KML or KMZ")
        if "-sql" in selection.arguments:
            if selection.layers:
                raise MdlError("give -sql or layer names, not both")
            ids = "-preserve_fid" if selection.sql_ids else "-unsetFid"
            return Contents([ogr.copy_layer(dataset, [*selection.arguments, ids])], names=list(handles))
        names = choose_layers([layer for layer in handles if layer != STYLES], selection.layers, name)
        if not names:
            raise MdlError(f"{name} has no vector layer")
        layers = [_read(dataset, layer, handles[layer], selection) for layer in names]
        return Contents(
            layers, _read(dataset, STYLES, handles[STYLES], Selection()) if STYLES in handles else None, names
        )


def refuse_undecoded_text(layer: Layer) -> None:
    for name, column in zip(layer.fields.column_names, layer.fields.columns):
        if pa.types.is_string(column.type):
            try:
                column.validate(full=True)
            except pa.ArrowInvalid as error:
                raise MdlError(
                    f"the field {name!r} of {layer.name!r} is not UTF-8, and its file does not say what it is. "
                    "Save it as UTF-8, or for a Shapefile give its encoding, as in -oo ENCODING=CP1252"
                ) from error
