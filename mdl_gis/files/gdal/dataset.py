"""Opening, copying and closing GDAL's vector datasets."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ...errors import MdlError
from .library import api, checked, strings, text

_UPDATE, _RASTER, _VECTOR, _VERBOSE = 0x01, 0x02, 0x04, 0x40
_WIDTH_RULES = ("DMD_NUMERIC_FIELD_WIDTH_INCLUDES_SIGN", "DMD_NUMERIC_FIELD_WIDTH_INCLUDES_DECIMAL_SEPARATOR")


def argument(value: str, what: str) -> str:
    """A name on ogr2ogr's command line, which has no way to quote one that looks like a flag."""
    if value.startswith("-"):
        raise MdlError(f"{what} {value!r} starts with a dash, which GDAL takes for a flag: rename it")
    return value


def driver_item(driver: str, item: str) -> str:
    """An item of a driver's metadata, such as DCAP_CURVE_GEOMETRIES. Empty if it has none."""
    handle = api.GDALGetDriverByName(driver.encode())
    return text(api.GDALGetMetadataItem(handle, item.encode(), None)) if handle else ""


def identify(path: str, *, raster: bool = False) -> str:
    """The vector or raster driver that recognizes a file from its first bytes. Empty if none does."""
    with checked(f"read {path}"):
        driver = api.GDALIdentifyDriverEx(os.fsencode(path), _RASTER if raster else _VECTOR, None, None)
    return text(api.GDALGetDriverShortName(driver)) if driver else ""


@contextmanager
def _counting_widths_as(driver: str) -> Iterator[None]:
    """ogr2ogr converts a number's width between formats that count its sign and point and those that do not.

    A stop in memory must count as the source did, or every pass would widen the field.
    """

    def declare(values: Iterable[str]) -> None:
        for item, value in zip(_WIDTH_RULES, values):
            api.GDALSetMetadataItem(api.GDALGetDriverByName(b"MEM"), item.encode(), value.encode() or None, None)

    own, wanted = ([driver_item(name, item) for item in _WIDTH_RULES] for name in ("MEM", driver))
    declare(wanted)
    try:
        yield
    finally:
        declare(own)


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
        flags = _VECTOR | _VERBOSE | (_UPDATE if update else 0) | (_RASTER if raster else 0)
        with checked(f"{'update' if update else 'read'} {name}"):
            dataset.handle = api.GDALOpenEx(os.fsencode(path), flags, None, strings(*options), None)
        dataset.origin = text(api.GDALGetDriverShortName(api.GDALGetDatasetDriver(dataset.handle)))
        return dataset

    @classmethod
    def create(cls, driver: str, path: str, name: str, options: Sequence[str] = ()) -> Dataset:
        dataset, maker = cls(name), api.GDALGetDriverByName(driver.encode())
        with checked(f"write {name}"):
            dataset.handle = api.GDALCreate(maker, os.fsencode(path), 0, 0, 0, 0, strings(*options))
        return dataset

    @classmethod
    def in_memory(cls, name: str) -> Dataset:
        return cls.create("MEM", "", name)

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    @property
    def bands(self) -> int:
        return api.GDALGetRasterCount(self.handle)

    def layers(self) -> dict[str, int]:
        with checked(f"read {self.name}"):
            count = api.GDALDatasetGetLayerCount(self.handle)
            handles = [api.GDALDatasetGetLayer(self.handle, index) for index in range(count)]
        layers = {text(api.OGR_L_GetName(handle)): handle for handle in handles}
        if len(layers) < count:
            raise MdlError(f"{self.name} has several layers with the same name: rename them")
        return layers

    def counts(self, unlisted: Iterable[str] = ()) -> dict[str, int]:
        """Each layer's number of features. SQLite does not list a table without geometry, but finds it by name."""
        layers = self.layers()
        with checked(f"read {self.name}", quiet=True):
            for name in unlisted:
                if (handle := api.GDALDatasetGetLayerByName(self.handle, name.encode())) is not None:
                    layers[text(api.OGR_L_GetName(handle))] = handle
            return {name: api.OGR_L_GetFeatureCount(handle, 1) for name, handle in layers.items()}

    def copy_from(self, source: Dataset, arguments: Sequence[str], doing: str, path: str | None = None) -> None:
        """Run ogr2ogr into this dataset. If it is not open yet, it is created at `path`."""
        self.origin = source.origin
        sources = ctypes.byref(ctypes.c_void_p(source.handle))
        destination = None if self.handle else os.fsencode(path or "")
        with _counting_widths_as(source.origin), checked(doing):
            options = api.GDALVectorTranslateOptionsNew(strings(*arguments), None)
            try:
                self.handle = api.GDALVectorTranslate(destination, self.handle, 1, sources, options, None)
            finally:
                api.GDALVectorTranslateOptionsFree(options)

    def execute(self, statement: str) -> None:
        with checked(f"write {self.name}"):
            if rows := api.GDALDatasetExecuteSQL(self.handle, statement.encode(), None, None):
                api.GDALDatasetReleaseResultSet(self.handle, rows)

    def close(self, *, quiet: bool = False) -> None:
        """Most formats write their last bytes now, so this is where a full disk shows."""
        handle, self.handle = self.handle, None
        if handle:
            with checked(f"write {self.name}", quiet=quiet):
                api.GDALClose(handle)

    def discard(self) -> None:
        """Close without a word, when what it holds is of no further use."""
        with suppress(MdlError):
            self.close(quiet=True)

    __del__ = discard
