"""The target file: who may touch it, and how it is replaced all at once or not at all."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import MdlError
from . import formats


@dataclass(frozen=True)
class Target:
    path: Path
    driver: str
    overwrite: bool = False
    update: bool = False
    append: bool = False
    layer_name: str | None = None
    layer_options: Mapping[str, str] = field(default_factory=dict)
    dataset_options: Mapping[str, str] = field(default_factory=dict)
    preserve_fid: bool = False
    #: Whether the user named the CRS, with -t_srs or -a_srs.
    crs_chosen: bool = False
    #: The most bytes, or 0, and the zooms of tiles if they were named.
    max_size: int = 0
    zooms: range | None = None

    @property
    def is_web_document(self) -> bool:
        """Whether it is written without GDAL: as TopoJSON, or as GeoJSON of a given size."""
        return self.driver == formats.TOPOJSON or self.max_size > 0

    @property
    def format(self) -> formats.Format:
        return formats.WRITABLE.get(self.driver, formats.Format(""))

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder of Shapefiles, one for each layer."""
        named = self.path.suffix.lower() in (".shp", ".dbf", ".zip", ".shz")
        return self.driver == formats.SHAPEFILE and (not named or self.path.is_dir())

    @property
    def is_zip(self) -> bool:
        return self.driver == formats.SHAPEFILE and self.path.suffix.lower() == ".zip"

    @property
    def is_database(self) -> bool:
        """Whether it is a store of layers, of which `-overwrite` replaces one. A KML file is one map."""
        return (self.format.updates and self.driver not in formats.KML) or self.is_zip

    @property
    def is_kmz(self) -> bool:
        return self.driver in formats.KML and self.path.suffix.lower() == ".kmz"

    @property
    def updates(self) -> bool:
        return self.format.updates or self.is_zip

    @property
    def appends(self) -> bool:
        return self.format.appends and self.path.suffix.lower() != ".mif"

    @property
    def extends(self) -> bool:
        """Whether something of an existing file is to stay."""
        stays = self.is_database or not self.overwrite or (self.update and self.updates)
        return stays and self.path.exists() and self.path.stat().st_size > 0

    def in_folder(self, name: str) -> Target:
        return replace(self, path=self.path / f"{re.sub(formats.NOT_IN_FILE_NAMES, '_', name)}.shp", update=False)

    def check(self) -> None:
        """Refuse what would harm an existing file. This is quick, so it comes before any work."""
        if not self.path.parent.is_dir():
            raise MdlError(f"cannot write {self.path}: there is no folder {self.path.parent}")
        if self.is_folder:
            if self.path.is_file():
                raise MdlError(f"{self.path} is a file, and a Shapefile's name must end in .shp or .zip")
            return
        if self.path.exists() and not (self.path.is_file() or self.driver == "OpenFileGDB"):
            raise MdlError(f"cannot write {self.path}: it is {'a folder' if self.path.is_dir() else 'not a file'}")
        existing = formats.dataset_files(self.path)
        if not existing:
            if self.update and not (self.overwrite or self.append):
                raise MdlError(f"-update needs an existing file, and there is no {self.path}")
            return
        if not (self.overwrite or self.append or (self.update and self.updates)):
            allowed = {"-overwrite": True, "-update": self.updates, "-append": self.appends}
            flags = " or ".join(flag for flag in allowed if allowed[flag])
            found = self.path if self.path.exists() else existing[0]
            raise MdlError(f"{found} exists. The target comes first, then the source; to change it, give {flags}")
        if not (self.overwrite or self.path.exists()):
            raise MdlError(f"there is no {self.path} to add to, and making it would replace {existing[0]}")
        if self.extends and not self.appends:
            raise MdlError(f"cannot append to {self.path.name}: as {self.driver}, it can only be written anew")
        for file in existing:
            if not os.access(file, os.W_OK):
                raise MdlError(f"cannot write {file}: it is read-only")
        for log in ("-wal", "-journal"):
            if Path(f"{self.path.resolve()}{log}").exists():
                raise MdlError(f"{self.path} is open in another program ({self.path.name}{log} exists): close it first")

    def is_part_of(self, source: Path) -> bool:
        mine = formats.dataset_files(self.path)
        theirs = source.iterdir() if source.is_dir() else formats.dataset_files(source)
        return any(os.path.samefile(a, b) for a in [source, *theirs] if a.exists() for b in mine)

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Give a path to write in a hidden folder beside the target, and move the result into place on success."""
        path = self.path.resolve()
        self.check()
        old = formats.dataset_files(path)
        try:
            with hidden_folder(path.parent) as hidden:
                folder = hidden / "new"
                folder.mkdir()
                for file in old if self.extends else ():
                    (shutil.copytree if file.is_dir() else shutil.copyfile)(file, folder / file.name)
                yield folder / path.name
                _flush(folder.rglob("*"))
                _publish(folder, path, old)
        except OSError as error:
            raise MdlError(f"cannot write {self.path}: {error.strerror or error}") from error


def _new_folder(parent: Path, suffix: str) -> Path:
    """Not `tempfile`'s: on Windows what is made in that can be opened by its owner alone, also once it is moved out."""
    folder = parent / f".mdl-simplify-{secrets.token_hex(4)}{suffix}"
    folder.mkdir()
    return folder


@contextmanager
def hidden_folder(parent: Path) -> Iterator[Path]:
    """A folder in which to build a result, which goes with all that is left in it."""
    folder = _new_folder(parent, ".partial")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _flush(files: Iterable[Path]) -> None:
    for path in files:
        if path.is_file():
            with path.open("ab", buffering=0) as file:
                # Some of GDAL's drivers ignore a failed last write. If there was no room then, there is none now.
                size = file.tell()
                file.write(b"\0")
                file.truncate(size)
                os.fsync(file.fileno())


def _publish(folder: Path, path: Path, old: list[Path]) -> None:
    # The main file goes last, so a new dataset appears only when its sidecars are there.
    new = sorted(folder.iterdir(), key=lambda file: file.name == path.name)
    places = [path.with_name(file.name) for file in new]
    for place in places:
        if place.exists() and not any(os.path.samefile(place, file) for file in old):
            raise MdlError(f"{place} exists, and writing {path.name} would replace it")
    for file, place in zip(new, places):
        if place.exists():
            shutil.copymode(place, file)
    with _uninterrupted():
        if len(new) == 1 and len(old) <= 1 and places[0].is_file():
            os.replace(new[0], places[0])
        else:
            _swap(old, list(zip(new, places)), path.parent)


def _swap(old: list[Path], moves: list[tuple[Path, Path]], parent: Path) -> None:
    """Move the old files aside and the new ones in. If another program holds one of them, undo it all."""
    aside, done = _new_folder(parent, ".old"), []
    try:
        for source, place in [*((file, aside / file.name) for file in old), *moves]:
            os.replace(source, place)
            done.append((place, source))
    except OSError:
        try:
            for place, source in reversed(done):
                os.replace(place, source)
        except OSError as error:
            raise MdlError(f"cannot put the old files back ({error.strerror}): they are in {aside}") from error
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A Shapefile takes several renames. Once they have begun, finishing is the only way to a whole file."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
