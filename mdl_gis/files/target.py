"""The target file: who may touch it, and how it is replaced all at once or not at all."""

from __future__ import annotations

import os
import shutil
import signal
import tempfile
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
        return self.driver in formats.DATABASES or self.is_zip

    @property
    def extends(self) -> bool:
        """Whether something of an existing file is to stay."""
        return self.path.exists() and self.path.stat().st_size > 0 and (self.is_database or not self.overwrite)

    def in_folder(self, name: str) -> Target:
        if Path(name).name != name or name == "..":
            raise MdlError(f"the layer name {name!r} cannot be a file's name: give another with -nln")
        return replace(self, path=self.path / f"{name}.shp", update=False)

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
        if not (self.overwrite or self.append or (self.update and self.is_database)):
            flags = "-overwrite, -update or -append" if self.is_database else "-overwrite or -append"
            found = self.path if self.path.exists() else existing[0]
            raise MdlError(f"{found} exists. The target comes first, then the source; to change it, give {flags}")
        if not (self.overwrite or self.path.exists()):
            raise MdlError(f"there is no {self.path} to add to, and making it would replace {existing[0]}")
        if self.extends and self.driver in (formats.PARQUET, formats.GPX):
            raise MdlError(f"cannot append to a {self.driver} file")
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
            with tempfile.TemporaryDirectory(".partial", ".mdl-simplify-", path.parent) as name:
                folder = Path(name, "new")
                folder.mkdir()
                for file in old if self.extends else ():
                    (shutil.copytree if file.is_dir() else shutil.copyfile)(file, folder / file.name)
                yield folder / path.name
                _flush(folder.rglob("*"))
                _publish(folder, path, old)
        except OSError as error:
            raise MdlError(f"cannot write {self.path}: {error.strerror or error}") from error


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
    stale = [file for file in old if file not in places]
    moves = [(file, folder.with_name(f"old-{file.name}")) for file in old if file in stale or file.is_dir()]
    for file, place in zip(new, places):
        if place in old:
            shutil.copymode(place, file)
    with _uninterrupted():
        for file, place in [*moves, *zip(new, places)]:
            os.replace(file, place)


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
