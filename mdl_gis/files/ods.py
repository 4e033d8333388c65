"""GDAL's ODS driver takes any text that starts with `of:=` for a formula. A user's text stays text."""

from __future__ import annotations

import re
from pathlib import Path

from . import archives

#: Or it would work such text out when it opens the file again.
SETTINGS = {"ODS_RESOLVE_FORMULAS": "NO"}
_CONTENT = "content.xml"


def formulas(path: Path) -> set[bytes]:
    """The true formulas of a file that is about to be added to."""
    content = archives.read_members(path, path.name).get(_CONTENT, b"") if path.exists() else b""
    return set(re.findall(rb'table:formula="([^"]*)"', content))


def formulas_to_text(path: Path, true_formulas: set[bytes]) -> None:
    def as_text(cell: re.Match[bytes]) -> bytes:
        text = b'<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>' % cell[1]
        return cell[0] if cell[1] in true_formulas else text

    members = archives.read_members(path, path.name)
    content = re.sub(rb'<table:table-cell table:formula="([^"]*)"/>', as_text, members[_CONTENT])
    archives.write_members(path, {**members, _CONTENT: content})
