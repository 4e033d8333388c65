"""Give each driver the plain file that it is good at, whatever the target is called or packed in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import MdlError
from . import archives, formats
from .kml import MAIN_MEMBER
from .target import Target


@contextmanager
def _renamed(path: Path, plain: Path) -> Iterator[Path]:
    if path.exists():
        path.rename(plain)
    yield plain
    plain.rename(path)


@contextmanager
def _unzipped(path: Path, member: str, name: str) -> Iterator[Path]:
    """The archive's main member as a file. Its other members stay."""
    members, suffix = archives.read_members(path, name) if path.exists() else {}, Path(member).suffix
    plain = path.with_name(path.name.partition(".")[0] + suffix)
    if members:
        member, *others = archives.with_suffix(members, suffix, name)
        if others:
            raise MdlError(f"cannot add to {name}, as it holds several {suffix} files: write it anew, with -overwrite")
        plain.write_bytes(members[member])
    yield plain
    archives.write_members(path, {**members, member: plain.read_bytes()})
    plain.unlink()


@contextmanager
def unwrapped(path: Path, target: Target) -> Iterator[Path]:
    """The file for GDAL to write or update. Afterwards the result is at `path`."""
    name = path.name.lower()
    if target.is_kmz:
        wrapper = _unzipped(path, MAIN_MEMBER, str(target.path))
    elif name.endswith(".gpkg.zip"):
        wrapper = _unzipped(path, path.stem, str(target.path))
    elif target.is_zip and not name.endswith(".shp.zip"):
        wrapper = _renamed(path, path.with_suffix(".shp.zip"))
    else:  # Under any other suffix, the CSV driver makes a folder.
        wrapper = _renamed(path, path.with_suffix(".csv") if target.driver == formats.CSV else path)
    with wrapper as plain:
        yield plain
