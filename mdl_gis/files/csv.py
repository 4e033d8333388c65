"""What GDAL's CSV driver needs help with: finding the geometry, writing numbers, and appending."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..errors import MdlError
from ..geometry.wkb import type_codes
from .gdal.dataset import Dataset
from .gdal.layers import field_names, geometry_column, only_layer
from .layer import Layer

#: GDAL finds the first by itself.
NAMES = ("wkt", "geometry", "geom", "the_geom")
#: The open option that lifts GDAL's limit on a row, which one large geometry can pass.
LONG_LINES = "MAX_LINE_SIZE=-1"
_WKT = rb"(?i)\b(?:MULTI)?(?:POINT|LINESTRING|POLYGON) ?[ZM]{0,2} ?\([ (]*[-+.\d]"
#: The start of WKT, of hexadecimal WKB, or of GeoJSON.
_GEOMETRY = r"(?i)^\s*((SRID=\d+;)?[A-Z ]+(\(\s*[-+.\d(A-Z].*\d|\sEMPTY)|0[01][0-9A-F]{16}|\{.*\"coordinates\")"
_SEPARATORS = {"COMMA": ",", "SEMICOLON": ";", "TAB": "\t", "PIPE": "|"}
_QUOTED = '"[^"]*(?:""[^"]*)*"'
_SAMPLE_BYTES = 1 << 20


def open_options(path: str, name: str, given: Sequence[str]) -> list[str]:
    """The options under which GDAL finds the geometry. Its text stays as a field, for `geometry_text`."""
    options = [*given, LONG_LINES]
    head = b""
    if Path(path).is_file():
        with open(path, "rb") as file:
            head = file.read(_SAMPLE_BYTES)
    if b"\0" in head[:1000]:
        raise MdlError(f"{name} is UTF-16, or not text: save it as UTF-8")
    with Dataset.open(path, name, options) as dataset:
        handle = only_layer(dataset)
        fields = {field.strip().lower(): field for field in field_names(handle)}
        if geometry_column(handle) or "wkt" in fields or any("POSSIBLE_NAMES" in option for option in given):
            return options
    if column := next((fields[known] for known in NAMES if known in fields), None):
        return [*options, f"GEOM_POSSIBLE_NAMES={column}"]
    if found := re.search(_WKT, head):
        line = head.count(b"\n", 0, found.start()) + 1
        raise MdlError(
            f"{name} has geometry on line {line}, but its first line names no column WKT, geometry, geom or the_geom: "
            "remove any title or sep= line above the header, or give -oo GEOM_POSSIBLE_NAMES=column"
        )
    return options


def geometry_text(layer: Layer, name: str) -> str | None:
    """The field that the geometry was read from, unless it holds something else. GDAL skips what it cannot read."""
    import pyarrow.compute as pc  # Slow to import, and seldom needed.

    known = {field.lower(): field for field in layer.fields.column_names}
    column = known.get(layer.geometry_name.removeprefix("geom_").lower()) or known.get(
        layer.geometry_name.lower(), known.get("wkt")
    )
    if layer.wkb is None or column is None:
        return None
    texts = layer.fields[column].cast(pa.string()).fill_null("")
    unread = np.diff(layer.wkb.offsets) == 0
    if unread.all() and not pc.any(pc.match_substring_regex(texts, _GEOMETRY)).as_py() and len(layer):
        return None
    blank = pc.match_substring_regex(texts, r"(?i)^\s*(null|none|nan|na|\\N)?\s*$").to_numpy()
    for row in np.flatnonzero(unread & ~blank)[:1].tolist():
        raise MdlError(
            f"cannot read {name}: row {row + 1} has no geometry in {column!r}, but {texts[row].as_py()[:40]!r}. "
            "It may be cut short, or lack the quotes that its commas need"
        )
    return column


def _shortest_wkt(layer: Layer) -> list[str | None]:
    """None where GDAL's text stays: Shapely has no curves."""
    import shapely

    from ..geometry.shapes import from_wkb

    assert layer.wkb is not None
    codes, texts = type_codes(layer.wkb) % 1000, np.full(len(layer), None)
    rows = np.flatnonzero((codes > 0) & (codes < 7))
    texts[rows] = shapely.to_wkt(from_wkb(layer.wkb, rows, "ignore"), rounding_precision=30)
    return [text and '"' + text.replace(", ", ",") + '"' for text in texts]


class _Text:
    """A CSV file's header, and its cells as they are written, quotes and all."""

    def __init__(self, path: Path, separator: str | None) -> None:
        text = path.read_bytes().decode("utf-8", "surrogateescape")
        self.header = re.match(rf"(?:{_QUOTED}|[^\n])*\n?", text)[0]  # type: ignore[index]
        self.body, self.newline = text[len(self.header) :], "\r\n" if self.header.endswith("\r\n") else "\n"
        unquoted = re.sub(_QUOTED, "", self.header)
        self.separator = (separator or max(_SEPARATORS, key=lambda name: unquoted.count(_SEPARATORS[name]))).upper()
        self.mark = _SEPARATORS.get(self.separator, " ")  # A space is never guessed.
        self._cell = f"({_QUOTED}|[^{self.mark}\r\n]*)"
        cells = re.findall(f"{self._cell}[{self.mark}]", self.header.lstrip("\ufeff").rstrip("\r\n") + self.mark)
        self.names = [name.strip('"').replace('""', '"') for name in cells]

    def rows(self) -> list[list[str]]:
        """Only for a file that GDAL has just written, whose rows all have every cell."""
        row = f"[{self.mark}]".join([self._cell] * len(self.names)) + "\r?\n"
        return [list(found.groups()) for found in re.finditer(row, self.body)]

    def save(self, path: Path, before: str, rows: Iterable[Iterable[str]]) -> None:
        text = before + "".join(self.mark.join(row) + self.newline for row in rows)
        path.write_bytes(text.encode("utf-8", "surrogateescape"))


def separator_of(path: Path) -> str:
    return _Text(path, None).separator


def restore_digits(layers: Sequence[Layer], path: Path, separator: str) -> None:
    """GDAL writes coordinates with too many digits, and reals with too few."""
    text = _Text(path, separator)
    rows, stop = text.rows(), 0
    for layer in layers:
        start, stop, fields = stop, stop + len(layer), layer.fields
        for at, name in enumerate(text.names):
            if name in fields.column_names and pa.types.is_float64(fields[name].type):
                values = [None if x is None else repr(x).removesuffix(".0") for x in fields[name].to_pylist()]
            elif name not in fields.column_names and any("(" in row[at] for row in rows[start:stop]):
                values = _shortest_wkt(layer)
            else:
                continue
            for row, value in zip(rows[start:stop], values):
                row[at] = value or row[at]
    text.save(path, text.header, rows)


def merge(path: Path, fresh: Path, separator: str) -> None:
    """Add the rows that GDAL wrote to `fresh`. Its own append would rename columns and rewrite the old rows."""
    old, new = _Text(path, separator), _Text(fresh, separator)
    olds, news = ([name.strip().lower() for name in text.names] for text in (old, new))
    column = {name: at for at, name in enumerate(news)}
    if news[0] in NAMES and news[0] not in olds:
        geometry = next((name for name in NAMES if name in olds), None)
        if geometry is None:
            raise MdlError(f"cannot append geometry to {path.name}: it has no column WKT, geometry, geom or the_geom")
        column[geometry] = 0
    before = old.header + old.body
    rows = ([row[column[name]] if name in column else "" for name in olds] for row in new.rows())
    old.save(path, before if before.endswith("\n") else before + old.newline, rows)
