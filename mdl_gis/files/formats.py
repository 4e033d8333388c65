"""What each format is called, what it can hold, and how it changes coordinates."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import pyogrio

from ..errors import MdlError
from .gdal import driver_item, identify

SHAPEFILE, GEOPACKAGE, GEOJSON, PARQUET, GPX = "ESRI Shapefile", "GPKG", "GeoJSON", "Parquet", "GPX"
#: Those in which one layer can be replaced and the others kept.
DATABASES = (GEOPACKAGE, "SQLite", "OpenFileGDB", "LIBKML", "ODS", "XLSX")
#: Those that store each feature's id.
WITH_IDS = (GEOPACKAGE, "SQLite", "OpenFileGDB", GEOJSON, "GeoJSONSeq", "JSONFG", PARQUET)
#: Those that put coordinates on a grid of their own, which is not known beforehand.
OWN_GRID = ("MapInfo File", "MVT", "MBTiles", "PMTiles", "DGN", "PDF")
#: Settings under which GDAL's text formats keep every digit.
FULL_PRECISION = {"OGR_WKT_PRECISION": "17", "OGR_WKT_ROUND": "NO"}

_LON_LAT = ("KML", "LIBKML", GPX, "GeoJSONSeq", "GeoRSS")
#: Suffixes that GDAL does not know, or knows for several formats.
_SUFFIXES = {
    ".json": GEOJSON,
    ".zip": SHAPEFILE,
    ".kml": "LIBKML",
    ".gdb": "OpenFileGDB",
    ".parquet": PARQUET,
    ".geoparquet": PARQUET,
}
_SIDECARS = (
    (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj"),
    (".tab", ".dat", ".map", ".id", ".ind"),
    (".mif", ".mid"),
    (".gml", ".xsd", ".gfs"),
    (".csv", ".csvt", ".prj"),
)


def is_parquet(path: Path) -> bool:
    return _SUFFIXES.get(path.suffix.lower()) == PARQUET


def is_format(path: Path, driver: str) -> bool:
    """Whether it is a GPX or GeoJSON file: by its first bytes, or by its suffix if they tell GDAL nothing."""
    # GDAL would claim Parquet for a database driver, and then miss that driver's library.
    if not path.is_file() or is_parquet(path):
        return False
    return (identify(str(path.absolute())) or path.suffix[1:]).lower() == driver.lower()


def choose_driver(given: str | None, path: Path) -> str:
    """The format that `-f` names in any case, or else the one that the suffix implies."""
    drivers = {name.lower(): name for name in pyogrio.list_drivers(write=True) if driver_item(name, "DMD_EXTENSIONS")}
    drivers.update(parquet=PARQUET, geoparquet=PARQUET)
    if given is not None:
        if given.lower() not in drivers:
            common = ", ".join([GEOPACKAGE, f'"{SHAPEFILE}"', GEOJSON, "FlatGeobuf", PARQUET, GPX])
            raise MdlError(f"-f {given} is not a file format that can be written; the usual ones are {common}")
        return drivers[given.lower()]
    name = path.name.lower()
    if not path.suffix:
        return SHAPEFILE
    if name.endswith(".gpkg.zip"):
        return GEOPACKAGE
    known = (driver for driver in drivers.values() if name.endswith(extensions(driver)))
    if driver := _SUFFIXES.get(path.suffix.lower()) or next(known, None):
        return driver
    raise MdlError(f"cannot tell a vector format from the name {path.name}: give -f, and remember that DST comes first")


def extensions(driver: str) -> tuple[str, ...]:
    return tuple(f".{extension}" for extension in driver_item(driver, "DMD_EXTENSIONS").split())


def dataset_files(path: Path) -> list[Path]:
    """The files that exist of the dataset at `path`: itself and its sidecars."""
    suffix = path.suffix.lower()
    family = next((family for family in _SIDECARS if suffix == family[0]), _SIDECARS[0] if suffix == ".dbf" else ())
    if not family or not path.parent.is_dir():
        return [path] if path.exists() else []
    # A .prj beside a Shapefile of the same name is the Shapefile's.
    borrowed = ".prj" if suffix == ".csv" and path.with_suffix(".shp").exists() else None
    siblings = (file for file in sorted(path.parent.iterdir()) if file.stem == path.stem)
    found = [file for file in siblings if file.suffix.lower() in family and file.suffix != borrowed]
    return found or ([path] if path.exists() else [])


def file_size(path: Path) -> int:
    files = dataset_files(path)
    if path.is_dir():
        files = [file for shapes in path.glob("*.shp") for file in dataset_files(shapes)] or list(path.iterdir())
    return sum(file.stat().st_size for file in files if file.is_file())


def holds(driver: str, capability: str) -> bool:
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
