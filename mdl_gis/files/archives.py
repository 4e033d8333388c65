"""Zip files that are one document: KMZ, ODS and a zipped GeoPackage."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import MdlError
from .limits import refuse_oversized


def _name_of(member: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 without the flag that says so. Written back as mojibake, a link would break."""
    with suppress(UnicodeError):
        return member.filename.encode("cp437").decode()
    return member.filename


def read_members(path: Path, name: str) -> dict[str, bytes]:
    """Every member by its name, in order."""
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_oversized(name, sum(member.file_size for member in archive.infolist()))
            return {_name_of(member): archive.read(member) for member in archive.infolist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise MdlError(f"cannot read {name} as a zip file: {error}") from error


def write_members(path: Path, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            # OpenDocument is recognized by the plain bytes of its first member.
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED)


def with_suffix(members: Mapping[str, bytes], suffix: str, name: str) -> list[str]:
    """The members of one kind, those at the top first, without the shadows that macOS adds."""
    found = [member for member in members if member.lower().endswith(suffix) and "/._" not in f"/{member}"]
    if not found:
        raise MdlError(f"{name} holds no {suffix} file")
    return sorted(found, key=lambda member: "/" in member)
