"""What each format is called, what it can hold, and how it changes coordinates."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import MdlError
from .gdal.dataset import driver_item, identify

SHAPEFILE, GEOPACKAGE, GEOJSON, PARQUET, GPX = "ESRI Shapefile", "GPKG", "GeoJSON", "Parquet", "GPX"
CSV, LIBKML, MAPINFO = "CSV", "LIBKML", "MapInfo File"
TOPOJSON, TILES = "TopoJSON", ("PMTiles", "MBTiles")
KML, SHEETS = (LIBKML, "KML"), ("ODS", "XLSX")
#: What Windows does not allow in a file's name.
NOT_IN_FILE_NAMES = r'[<>:"/\\|?*\x00-\x1f]'


class Format(NamedTuple):
    """What a driver has been tested to do. Its own claims are not to be trusted."""

    suffixes: str
    #: Whether a file can hold several layers, and take more features and more layers later.
    layers: bool = False
    appends: bool = False
    updates: bool = False
    #: Whether it stores each feature's id.
    ids: bool = False


#: Of two formats with the same suffix, the first is the default.
WRITABLE = {
    GEOPACKAGE: Format(".gpkg .gpkg.zip", layers=True, appends=True, updates=True, ids=True),
    SHAPEFILE: Format(".shp .dbf .shz .zip", appends=True),
    TOPOJSON: Format(".topojson .topo.json", layers=True, ids=True),
    GEOJSON: Format(".geojson .json", appends=True, ids=True),
    "GeoJSONSeq": Format(".geojsonl .geojsons", appends=True, ids=True),
    "JSONFG": Format(".json", ids=True),
    "FlatGeobuf": Format(".fgb", appends=True),
    PARQUET: Format(".parquet .geoparquet", ids=True),
    "SQLite": Format(".sqlite .db", layers=True, appends=True, updates=True, ids=True),
    "OpenFileGDB": Format(".gdb", layers=True, appends=True, updates=True, ids=True),
    LIBKML: Format(".kml .kmz", layers=True, appends=True, updates=True),
    "KML": Format(".kml .kmz", layers=True, appends=True, updates=True),
    GPX: Format(".gpx", layers=True),
    "GML": Format(".gml .xml", layers=True),
    CSV: Format(".csv .tsv .psv", appends=True),
    "XLSX": Format(".xlsx", layers=True, appends=True, updates=True),
    "ODS": Format(".ods", layers=True, appends=True, updates=True),
    MAPINFO: Format(".tab .mif", appends=True),
    "DXF": Format(".dxf"),
    "OGR_GMT": Format(".gmt"),
    "PMTiles": Format(".pmtiles", layers=True, ids=True),
    "MBTiles": Format(".mbtiles", layers=True, ids=True),
    "JML": Format(".jml"),
    "PCIDSK": Format(".pix", appends=True),
    "VDV": Format(".x10 .txt"),
}
#: GDAL writes these too. Each has its suffixes, and the reason why it is not offered.
_REFUSED = {
    "MVT .mvt .pbf": "writes a folder that cannot be replaced at once, as PMTiles and MBTiles can",
    **dict.fromkeys(["PDF .pdf", "PGDUMP .sql"], "cannot read back what it wrote"),
    **dict.fromkeys(["DGN .dgn", "S57 .000", "WAsP .map", "GPSBabel .tcx .igc .mps .osm"], "cannot hold a plain layer"),
    **dict.fromkeys(["PDS4", "MiraMonVector .pol .arc .pnt"], "cannot replace its own files"),
}
#: The formats that are edited as they stand, which needs no GDAL.
_DOCUMENTS = {".gpx": GPX, ".kml": LIBKML, ".kmz": LIBKML, ".geojson": GEOJSON, ".json": GEOJSON}
NEVER_RASTERS = (*_DOCUMENTS.values(), PARQUET, TOPOJSON)
_LON_LAT = (*KML, GPX, "GeoJSONSeq")
_SIDECARS = (
    (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj"),
    (".tab", ".dat", ".map", ".id", ".ind"),
    (".mif", ".mid"),
    *((suffix, ".xsd", ".gfs") for suffix in (".gml", ".xml")),
    *((suffix, ".csvt", ".prj") for suffix in (".csv", ".tsv", ".psv")),
)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in extensions(PARQUET)


def source_format(path: Path) -> str:
    """A local file's driver, by its suffix where that is enough and else by its first bytes. Empty if unknown."""
    if not path.is_file():
        return ""
    # GDAL would claim Parquet for a database driver, and then miss that driver's library.
    known = PARQUET if is_parquet(path) else _DOCUMENTS.get(path.suffix.lower())
    if path.suffix.lower() == ".topojson" or (
        path.suffix.lower() == ".json" and identify(str(path.absolute())) == TOPOJSON
    ):
        return TOPOJSON
    found = known or identify(str(path.absolute()))
    return LIBKML if found in KML else found


def choose_driver(given: str | None, path: Path) -> str:
    """The format that `-f` names in any case, or else the one that the suffix implies."""
    wanted = (given or path.suffix).lower()
    for words, reason in _REFUSED.items():
        if wanted in words.lower().split():
            raise MdlError(f"{words.split()[0]} is not written, as GDAL's driver {reason}: write a GeoPackage instead")
    if given is not None:
        drivers = {"geoparquet": PARQUET, **{name.lower(): name for name in WRITABLE}}
        if wanted not in drivers:
            raise MdlError(f"-f {given} is not a file format that can be written: give one of {', '.join(WRITABLE)}")
        return drivers[wanted]
    if not path.suffix:
        return SHAPEFILE
    for driver in WRITABLE:
        if path.name.lower().endswith(extensions(driver)):
            return driver
    raise MdlError(f"cannot tell a vector format from the name {path.name}: give -f, and remember that DST comes first")


def extensions(driver: str) -> tuple[str, ...]:
    return tuple(WRITABLE[driver].suffixes.split())


def _is_sidecar(file: Path, path: Path) -> bool:
    """Where the file system ignores case, so does this."""
    if file.stem == path.stem or file.stem.lower() != path.stem.lower():
        return file.stem == path.stem
    return path.with_suffix(file.suffix).exists() and path.with_suffix(file.suffix).samefile(file)


def dataset_files(path: Path) -> list[Path]:
    """The files that exist of the dataset at `path`: itself and its sidecars."""
    suffix = path.suffix.lower()
    family = next((family for family in _SIDECARS if suffix == family[0]), _SIDECARS[0] if suffix == ".dbf" else ())
    if not family or not path.parent.is_dir():
        return [path] if path.exists() else []
    # A .prj beside a Shapefile of the same name is the Shapefile's.
    borrowed = ".prj" if ".csvt" in family and path.with_suffix(".shp").exists() else None
    siblings = (file for file in sorted(path.parent.iterdir()) if _is_sidecar(file, path))
    found = [file for file in siblings if file.suffix.lower() in family and file.suffix != borrowed]
    return found or ([path] if path.exists() else [])


def file_size(path: Path) -> int:
    files = dataset_files(path)
    if path.is_dir():
        files = [file for shapes in path.glob("*.shp") for file in dataset_files(shapes)] or list(path.iterdir())
    return sum(file.stat().st_size for file in files if file.is_file())


def holds(driver: str, capability: str) -> bool:
    if driver == PARQUET:
        return capability in ("Z_GEOMETRIES", "MEASURED_GEOMETRIES")
    if driver in (TOPOJSON, *TILES):
        return capability == "Z_GEOMETRIES" and driver == TOPOJSON
    return driver_item(driver, f"DCAP_{capability}") == "YES"


def is_yes(value: str | None) -> bool:
    """GDAL's reading of an option as true or false."""
    return value is not None and value.upper() not in ("NO", "FALSE", "OFF", "0")


def needs_lon_lat(driver: str, layer_options: Mapping[str, str]) -> bool:
    return driver in _LON_LAT or (driver == GEOJSON and is_yes(layer_options.get("RFC7946")))


def rounding(driver: str, layer_options: Mapping[str, str], geographic: bool) -> float | None:
    """The grid to which the format rounds X and Y, in the CRS's units."""
    if "SIGNIFICANT_FIGURES" in layer_options:
        raise MdlError("-lco SIGNIFICANT_FIGURES rounds in a way that can break the topology: use COORDINATE_PRECISION")
    if driver == "OpenFileGDB":
        return 1 / _number(layer_options, "XYSCALE") if "XYSCALE" in layer_options else (1e-9 if geographic else 1e-4)
    if "COORDINATE_PRECISION" in layer_options and driver in (GEOJSON, "GeoJSONSeq"):
        decimals = _number(layer_options, "COORDINATE_PRECISION")
        # From 15 decimals on, a double has nothing more to lose.
        return 10.0**-decimals if decimals < 15 else None
    return 1e-7 if driver in (GEOJSON, "GeoJSONSeq") and needs_lon_lat(driver, layer_options) else None


def _number(layer_options: Mapping[str, str], name: str) -> float:
    try:
        number = float(layer_options[name])
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf or (name == "XYSCALE" and number == 0):
        raise MdlError(f"-lco {name} must be a positive number, not {layer_options[name]!r}")
    return number
