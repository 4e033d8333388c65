"""Loading GDAL, and turning its failures into errors."""

from __future__ import annotations

import ctypes
import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import MdlError
from ...runtime.imports import hidden

_log = logging.getLogger("mdl_gis")

_WARNING, _FAILURE = 2, 3
#: GDAL may have one for every feature.
_MOST_WARNINGS = 50
_Strings = ctypes.POINTER(c_char_p)
_Handler = ctypes.CFUNCTYPE(None, c_int, c_int, c_char_p)


class _Result(NamedTuple):
    """The type of a result that can mean failure, and how to tell."""

    kind: Any
    failed: Callable[[Any], bool]


_HANDLE = _Result(c_void_p, lambda handle: not handle)
_STATUS = _Result(c_int, lambda status: status != 0)
_SUCCESS = _Result(c_bool, lambda success: not success)
_COUNT = _Result(c_int64, lambda count: count < 0)

#: Each function's result, then its argument types. Where the result is a plain type, every value is an answer.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "CPLPopErrorHandler": (None,),
    "CPLPushErrorHandler": (None, _Handler),
    "CPLSetThreadLocalConfigOption": (None, c_char_p, c_char_p),
    "GDALClose": (_STATUS, c_void_p),
    "GDALCreate": (_HANDLE, c_void_p, c_char_p, c_int, c_int, c_int, c_int, _Strings),
    "GDALDatasetCreateLayer": (_HANDLE, c_void_p, c_char_p, c_void_p, c_int, _Strings),
    "GDALDatasetExecuteSQL": (c_void_p, c_void_p, c_char_p, c_void_p, c_char_p),
    "GDALDatasetGetLayer": (_HANDLE, c_void_p, c_int),
    "GDALDatasetGetLayerByName": (c_void_p, c_void_p, c_char_p),
    "GDALDatasetGetLayerCount": (c_int, c_void_p),
    "GDALDatasetReleaseResultSet": (None, c_void_p, c_void_p),
    "GDALGetDatasetDriver": (_HANDLE, c_void_p),
    "GDALGetDriverByName": (c_void_p, c_char_p),
    "GDALGetDriverShortName": (c_char_p, c_void_p),
    "GDALGetMetadataItem": (c_char_p, c_void_p, c_char_p, c_char_p),
    "GDALGetRasterCount": (c_int, c_void_p),
    "GDALIdentifyDriverEx": (c_void_p, c_char_p, c_int, _Strings, _Strings),
    "GDALOpenEx": (_HANDLE, c_char_p, c_int, _Strings, _Strings, _Strings),
    "GDALSetMetadataItem": (_STATUS, c_void_p, c_char_p, c_char_p, c_char_p),
    "GDALVectorTranslate": (_HANDLE, c_char_p, c_void_p, c_int, c_void_p, c_void_p, c_void_p),
    "GDALVectorTranslateOptionsFree": (None, c_void_p),
    "GDALVectorTranslateOptionsNew": (_HANDLE, _Strings, c_void_p),
    "OGR_FD_GetFieldCount": (c_int, c_void_p),
    "OGR_FD_GetFieldDefn": (_HANDLE, c_void_p, c_int),
    "OGR_F_Destroy": (None, c_void_p),
    "OGR_F_GetNativeData": (c_char_p, c_void_p),
    "OGR_F_SetFieldString": (None, c_void_p, c_int, c_char_p),
    "OGR_F_SetGeometryDirectly": (_STATUS, c_void_p, c_void_p),
    "OGR_Fld_GetNameRef": (c_char_p, c_void_p),
    "OGR_G_CreateFromWkbEx": (_STATUS, c_char_p, c_void_p, c_void_p, c_size_t),
    "OGR_L_CreateFieldFromArrowSchema": (_SUCCESS, c_void_p, c_void_p, _Strings),
    "OGR_L_DeleteFeature": (_STATUS, c_void_p, c_int64),
    "OGR_L_DeleteField": (_STATUS, c_void_p, c_int),
    "OGR_L_GetArrowStream": (_SUCCESS, c_void_p, c_void_p, _Strings),
    "OGR_L_GetFIDColumn": (c_char_p, c_void_p),
    "OGR_L_GetFeature": (_HANDLE, c_void_p, c_int64),
    "OGR_L_GetFeatureCount": (_COUNT, c_void_p, c_int),
    "OGR_L_GetGeomType": (c_uint, c_void_p),
    "OGR_L_GetGeometryColumn": (c_char_p, c_void_p),
    "OGR_L_GetLayerDefn": (_HANDLE, c_void_p),
    "OGR_L_GetName": (c_char_p, c_void_p),
    "OGR_L_GetNextFeature": (c_void_p, c_void_p),
    "OGR_L_GetSpatialRef": (c_void_p, c_void_p),
    "OGR_L_SetFeature": (_STATUS, c_void_p, c_void_p),
    "OGR_L_WriteArrowBatch": (_SUCCESS, c_void_p, c_void_p, c_void_p, _Strings),
    "OSRExportToWktEx": (_STATUS, c_void_p, c_void_p, _Strings),
    "OSRGetCoordinateEpoch": (c_double, c_void_p),
    "OSRNewSpatialReference": (_HANDLE, c_char_p),
    "OSRRelease": (None, c_void_p),
    "OSRSetAxisMappingStrategy": (None, c_void_p, c_int),
    "OSRSetCoordinateEpoch": (None, c_void_p, c_double),
    "VSIFree": (None, c_void_p),
}


class _Failure(MdlError):
    """A function's result says that it failed. `checked` adds what was being done, and GDAL's own words."""


def candidates(module: Path, version: tuple[int, ...], platform: str) -> list[str]:
    """The names under which the GDAL of pyogrio's compiled `module` may be loaded."""
    if platform != "win32":
        return [str(module)]  # Here a library's handle also finds the symbols of those that it links to.
    in_wheel, osgeo4w = module.parents[1].glob("pyogrio.libs/gdal*.dll"), f"gdal{version[0]}{version[1]:02}.dll"
    return [*map(str, in_wheel), osgeo4w, "gdal.dll"]


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        with hidden("pandas", "geopandas", "shapely"):
            import pyogrio._ogr
    except ImportError as error:
        raise MdlError(f"this format needs GDAL, and pyogrio cannot be loaded: {error}") from error
    if pyogrio.__gdal_version__ < (3, 11):
        raise MdlError(f"this format needs GDAL 3.11 or later, and pyogrio has {pyogrio.__gdal_version_string__}")
    names = candidates(Path(pyogrio._ogr.__file__), pyogrio.__gdal_version__, sys.platform)
    for name in names:
        with suppress(OSError):
            return ctypes.CDLL(name)
    raise MdlError(f"cannot load pyogrio's GDAL as {' or '.join(names)}")


class _Api:
    """GDAL's functions, each bound when it is first used."""

    def __getattr__(self, name: str) -> Any:
        if name not in _PROTOTYPES:
            raise AttributeError(name)
        result, *arguments = _PROTOTYPES[name]
        if (function := getattr(_library(), name, None)) is None:
            raise MdlError(f"pyogrio's GDAL has no function {name}: install pyogrio's wheel")

        def check(value: Any, *_: Any) -> Any:
            if result.failed(value):
                raise _Failure(f"GDAL's {name} failed")
            return value

        function.argtypes, function.restype = arguments, getattr(result, "kind", result)
        if isinstance(result, _Result):
            function.errcheck = check
        setattr(self, name, function)
        return function


api = _Api()


def strings(*items: str) -> Any:
    """A list of C strings, ended by NULL."""
    return (c_char_p * (len(items) + 1))(*map(os.fsencode, items), None)


def text(value: bytes | None) -> str:
    return os.fsdecode(value or b"")


@contextmanager
def checked(doing: str, *, quiet: bool = False) -> Iterator[None]:
    """Raise GDAL's first error, even one that it would carry on after. Unless `quiet`, log its warnings."""
    messages: list[tuple[int, bytes]] = []
    handler = _Handler(lambda level, _, message: messages.append((level, message)))
    api.CPLPushErrorHandler(handler)
    try:
        yield
    except _Failure as failure:
        messages.append((_FAILURE, str(failure).encode()))
    finally:
        api.CPLPopErrorHandler()
        lines = [(level, " ".join(message.decode(errors="replace").split())) for level, message in messages]
        for level, line in lines:
            if level >= _FAILURE:
                raise MdlError(f"cannot {doing}: {line}")
    warnings = list(dict.fromkeys(line for level, line in lines if level == _WARNING and not quiet))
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
