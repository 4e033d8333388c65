"""The GDAL that pyogrio ships, called through its stable C API.

pyogrio's own functions drop the widths of numeric fields, field domains and the M or curve in a layer's type, and
refuse a layer of mixed 3-D geometry. The C API has all that, and `GDALVectorTranslate`, which is ogr2ogr itself.
"""

from __future__ import annotations

import ctypes
import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import pyogrio._ogr

from ..errors import MdlError

_log = logging.getLogger("mdl_gis")

_UPDATE, _RASTER, _VECTOR, _VERBOSE = 0x01, 0x02, 0x04, 0x40
_WARNING, _FAILURE = 2, 3
#: GDAL may have one for every feature.
_MOST_WARNINGS = 50
_Strings = ctypes.POINTER(c_char_p)
_Handler = ctypes.CFUNCTYPE(None, c_int, c_int, c_char_p)

#: Each function's result type, then its argument types.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "CPLPopErrorHandler": (None,),
    "CPLPushErrorHandler": (None, _Handler),
    "CPLSetThreadLocalConfigOption": (None, c_char_p, c_char_p),
    "GDALClose": (c_int, c_void_p),
    "GDALCreate": (c_void_p, c_void_p, c_char_p, c_int, c_int, c_int, c_int, _Strings),
    "GDALDatasetCreateLayer": (c_void_p, c_void_p, c_char_p, c_void_p, c_int, _Strings),
    "GDALDatasetExecuteSQL": (c_void_p, c_void_p, c_char_p, c_void_p, c_char_p),
    "GDALDatasetGetLayer": (c_void_p, c_void_p, c_int),
    "GDALDatasetGetLayerCount": (c_int, c_void_p),
    "GDALGetDatasetDriver": (c_void_p, c_void_p),
    "GDALGetDriverByName": (c_void_p, c_char_p),
    "GDALGetDriverShortName": (c_char_p, c_void_p),
    "GDALGetMetadataItem": (c_char_p, c_void_p, c_char_p, c_char_p),
    "GDALGetRasterCount": (c_int, c_void_p),
    "GDALIdentifyDriverEx": (c_void_p, c_char_p, c_int, _Strings, _Strings),
    "GDALOpenEx": (c_void_p, c_char_p, c_int, _Strings, _Strings, _Strings),
    "GDALSetMetadataItem": (c_int, c_void_p, c_char_p, c_char_p, c_char_p),
    "GDALVectorTranslate": (c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_void_p, c_void_p),
    "GDALVectorTranslateOptionsFree": (None, c_void_p),
    "GDALVectorTranslateOptionsNew": (c_void_p, _Strings, c_void_p),
    "OGR_FD_GetFieldCount": (c_int, c_void_p),
    "OGR_FD_GetFieldDefn": (c_void_p, c_void_p, c_int),
    "OGR_F_Destroy": (None, c_void_p),
    "OGR_F_GetNativeData": (c_char_p, c_void_p),
    "OGR_F_SetGeometryDirectly": (c_int, c_void_p, c_void_p),
    "OGR_Fld_GetNameRef": (c_char_p, c_void_p),
    "OGR_G_CreateFromWkbEx": (c_int, c_char_p, c_void_p, c_void_p, c_size_t),
    "OGR_L_CreateFieldFromArrowSchema": (c_bool, c_void_p, c_void_p, _Strings),
    "OGR_L_DeleteField": (c_int, c_void_p, c_int),
    "OGR_L_GetArrowStream": (c_bool, c_void_p, c_void_p, _Strings),
    "OGR_L_GetFIDColumn": (c_char_p, c_void_p),
    "OGR_L_GetFeature": (c_void_p, c_void_p, c_int64),
    "OGR_L_GetFeatureCount": (c_int64, c_void_p, c_int),
    "OGR_L_GetGeomType": (ctypes.c_uint, c_void_p),
    "OGR_L_GetGeometryColumn": (c_char_p, c_void_p),
    "OGR_L_GetLayerDefn": (c_void_p, c_void_p),
    "OGR_L_GetName": (c_char_p, c_void_p),
    "OGR_L_GetNextFeature": (c_void_p, c_void_p),
    "OGR_L_GetSpatialRef": (c_void_p, c_void_p),
    "OGR_L_SetFeature": (c_int, c_void_p, c_void_p),
    "OGR_L_WriteArrowBatch": (c_bool, c_void_p, c_void_p, c_void_p, _Strings),
    "OSRExportToWktEx": (c_int, c_void_p, c_void_p, _Strings),
    "OSRNewSpatialReference": (c_void_p, c_char_p),
    "OSRRelease": (None, c_void_p),
    "OSRSetAxisMappingStrategy": (None, c_void_p, c_int),
    "VSIFree": (None, c_void_p),
}


def _load() -> ctypes.CDLL:
    if pyogrio.__gdal_version__ < (3, 11):
        raise MdlError(f"files need GDAL 3.11 or later, and pyogrio has {pyogrio.__gdal_version_string__}")
    path = Path(pyogrio._ogr.__file__)
    # Elsewhere a library's handle also finds the symbols of those that it links to.
    if sys.platform == "win32":
        path = next(path.parents[1].glob("pyogrio.libs/gdal*.dll"), Path("gdal.dll"))
    library = ctypes.CDLL(str(path))
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


api = _load()


def strings(*items: str) -> Any:
    """A list of C strings, ended by NULL."""
    return (c_char_p * (len(items) + 1))(*map(os.fsencode, items), None)


def argument(value: str, what: str) -> str:
    """A name on ogr2ogr's command line, which has no way to quote one that looks like a flag."""
    if value.startswith("-"):
        raise MdlError(f"{what} {value!r} starts with a dash, which GDAL takes for a flag: rename it")
    return value


def text(value: bytes | None) -> str:
    return os.fsdecode(value or b"")


@contextmanager
def checked(doing: str) -> Iterator[None]:
    """Raise GDAL's first error, even one that it would carry on after, and log its warnings."""
    messages: list[tuple[int, bytes]] = []
    handler = _Handler(lambda level, _, message: messages.append((level, message)))
    api.CPLPushErrorHandler(handler)
    try:
        yield
    finally:
        api.CPLPopErrorHandler()
        lines = [(level, " ".join(message.decode(errors="replace").split())) for level, message in messages]
        for level, line in lines:
            if level >= _FAILURE:
                raise MdlError(f"cannot {doing}: {line}")
    warnings = list(dict.fromkeys(line for level, line in lines if level == _WARNING))
    for line in warnings[:_MOST_WARNINGS]:
        _log.warning(line)
    if len(warnings) > _MOST_WARNINGS:
        _log.warning(f"and {len(warnings) - _MOST_WARNINGS:,} more warnings from GDAL")


@contextmanager
def configured(settings: Mapping[str, str]) -> Iterator[None]:
    for name, value in settings.items():
        api.CPLSetThreadLocalConfigOption(name.encode(), value.encode())
    try:
        yield
    finally:
        for name in settings:
            api.CPLSetThreadLocalConfigOption(name.encode(), None)


def driver_item(driver: str, item: str) -> str:
    """An item of a driver's metadata, such as DCAP_CURVE_GEOMETRIES. Empty if it has none."""
    handle = api.GDALGetDriverByName(driver.encode())
    return text(api.GDALGetMetadataItem(handle, item.encode(), None)) if handle else ""


def identify(path: str, *, raster: bool = False) -> str:
    """The vector or raster driver that recognizes a file from its first bytes. Empty if none does."""
    with checked(f"read {path}"):
        driver = api.GDALIdentifyDriverEx(os.fsencode(path), _RASTER if raster else _VECTOR, None, None)
    return text(api.GDALGetDriverShortName(driver)) if driver else ""


class Dataset:
    """An open vector dataset. Its layers' handles live as long as it does."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.handle: int | None = None
        #: The driver of the file that it was read or copied from.
        self.origin = ""

    @classmethod
    def open(
        cls, path: str, name: str, options: Sequence[str] = (), *, update: bool = False, raster: bool = False
    ) -> Dataset:
        """With `raster`, a file that has no layers opens too, if it has bands."""
        dataset = cls(name)
        flags = _VECTOR | _VERBOSE | _UPDATE * update | _RASTER * raster
        with checked(f"{'update' if update else 'read'} {name}"):
            dataset.handle = api.GDALOpenEx(os.fsencode(path), flags, None, strings(*options), None)
        if not dataset.handle:
            raise MdlError(f"cannot open {name}")
        dataset.origin = text(api.GDALGetDriverShortName(api.GDALGetDatasetDriver(dataset.handle)))
        return dataset

    @classmethod
    def in_memory(cls, name: str) -> Dataset:
        dataset = cls(name)
        dataset.handle = api.GDALCreate(api.GDALGetDriverByName(b"MEM"), b"", 0, 0, 0, 0, None)
        return dataset

    def layers(self) -> dict[str, int]:
        with checked(f"read {self.name}"):
            count = api.GDALDatasetGetLayerCount(self.handle)
            handles = [api.GDALDatasetGetLayer(self.handle, index) for index in range(count)]
        layers = {text(api.OGR_L_GetName(handle)): handle for handle in handles}
        if len(layers) < count:
            raise MdlError(f"{self.name} has several layers with the same name: rename them")
        return layers

    def copy_from(self, source: Dataset, arguments: Sequence[str], doing: str, path: str | None = None) -> None:
        """Run ogr2ogr into this dataset. If it is not open yet, it is created at `path`."""
        self.origin = source.origin
        # ogr2ogr converts a number's width between formats that count its sign and point and those that do not.
        # A stop in memory must count as the source did, or every pass would widen the field.
        for item in ("DMD_NUMERIC_FIELD_WIDTH_INCLUDES_SIGN", "DMD_NUMERIC_FIELD_WIDTH_INCLUDES_DECIMAL_SEPARATOR"):
            value = driver_item(source.origin, item).encode() or None
            api.GDALSetMetadataItem(api.GDALGetDriverByName(b"MEM"), item.encode(), value, None)
        with checked(doing):
            options = api.GDALVectorTranslateOptionsNew(strings(*arguments), None)
            sources = ctypes.byref(c_void_p(source.handle))
            destination = None if self.handle else os.fsencode(path or "")
            result = options and api.GDALVectorTranslate(destination, self.handle, 1, sources, options, None)
            api.GDALVectorTranslateOptionsFree(options)
            self.handle = self.handle or result
        if not result:
            raise MdlError(f"cannot {doing}")

    def execute(self, statement: str) -> None:
        """Run a statement that returns no rows."""
        with checked(f"write {self.name}"):
            api.GDALDatasetExecuteSQL(self.handle, statement.encode(), None, None)

    def close(self) -> None:
        """Most formats write their last bytes now, so this is where a full disk shows."""
        handle, self.handle = self.handle, None
        with checked(f"write {self.name}"):
            failed = handle and api.GDALClose(handle)
        if failed:
            raise MdlError(f"cannot write {self.name}")

    def discard(self) -> None:
        """Close without a word, when what it holds is of no further use."""
        if self.handle:
            silence = _Handler(lambda *_: None)
            api.CPLPushErrorHandler(silence)
            api.GDALClose(self.handle)
            api.CPLPopErrorHandler()
            self.handle = None

    __del__ = discard
