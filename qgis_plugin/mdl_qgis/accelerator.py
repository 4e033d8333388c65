"""Loads the engine with Numba where that is safe, and uncompiled where it is not.

The first use of Numba in each process is a trial, with a lock file held. A lock whose process is gone means that
the trial took QGIS down, and Numba then stays off until the user installs the accelerator again.
"""

from __future__ import annotations

import os
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from qgis.core import QgsApplication, QgsProcessingFeedback
from qgis.PyQt.QtCore import QLockFile

from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import Options

from . import library
from .i18n import tr
from .worker import run_cancellably

#: The library's switch.
NO_NUMBA = "MDL_GIS_NO_NUMBA"
HOME = Path(QgsApplication.qgisSettingsDirPath(), "mdl_gis")
#: Numba is built for one Python and a range of NumPy, so an upgraded QGIS must not find the old one.
PACKAGES = HOME / f"accelerator-python{sys.version_info.major}.{sys.version_info.minor}-numpy{np.__version__}"
CRASHED = HOME / "numba-crashed"
_OWN_TRIAL = HOME / f"trial-{os.getpid()}.lock"

#: For Numba 0.60.
_OLDEST_NUMPY = 1, 22

_loading = threading.Lock()
_loaded = False
_numba_error = ""


def load_engine(feedback: QgsProcessingFeedback) -> bool:
    """Make `mdl_gis.engine.pipeline` ready, and say whether it is compiled."""
    if not _loaded:
        if PACKAGES.is_dir() and str(PACKAGES) not in sys.path:
            sys.path.insert(0, str(PACKAGES))
        _notice_crashes()
        with_numba = not CRASHED.exists() and not os.environ.get(NO_NUMBA) and find_spec("numba") is not None
        if with_numba:
            feedback.pushInfo(tr("Starting the accelerator. The very first time, it takes a while to compile."))
        with _trial() if with_numba else nullcontext():
            run_cancellably(lambda _: _load_once(with_numba), feedback)
    return import_module("mdl_gis.runtime.compiler").COMPILED


def is_loaded() -> bool:
    return _loaded


def forget_crashes() -> None:
    _notice_crashes()
    CRASHED.unlink(missing_ok=True)


def why_uncompiled() -> str:
    if CRASHED.exists():
        return tr("QGIS stopped while Numba was starting, so Numba is switched off.")
    if _numba_error:
        return tr("Numba failed, so it is not used ({}).").format(_numba_error)
    return tr("Numba is not installed, or is switched off.")


def why_none_fits() -> str | None:
    if tuple(map(int, np.__version__.split(".")[:2])) >= _OLDEST_NUMPY:
        return None
    message = tr("This QGIS has NumPy {}, which is too old for Numba: that needs {}.{}. Install a current QGIS.")
    return message.format(np.__version__, *_OLDEST_NUMPY)


@cache
def _notice_crashes() -> None:
    """Once, before this process takes its own lock: in a container, the crashed one had the same process id."""
    for marker in HOME.glob("trial-*.lock"):
        lock = _lock(marker)
        # Qt hands a lock over only if its owner is dead.
        if marker == _OWN_TRIAL or lock.tryLock(0):
            CRASHED.touch()
            lock.unlock()
            marker.unlink(missing_ok=True)


def _lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path))
    lock.setStaleLockTime(0)
    return lock


@contextmanager
def _trial() -> Iterator[None]:
    # A read-only profile still runs, without this protection.
    with suppress(OSError):
        HOME.mkdir(parents=True, exist_ok=True)
    lock = _lock(_OWN_TRIAL)
    lock.tryLock(0)
    try:
        yield
    finally:
        lock.unlock()


def _load_once(with_numba: bool) -> None:
    global _loaded, _numba_error
    with _loading:
        if with_numba and not _loaded:
            before = library.loaded_modules()
            try:
                _simplify_a_line()
                _loaded = True
            except Exception as error:
                _numba_error = f"{type(error).__name__}: {error}".splitlines()[0]
                library.forget(library.loaded_modules() - before)
        if not _loaded:
            _import_uncompiled()
            _loaded = True


def _simplify_a_line() -> None:
    from mdl_gis.engine.pipeline import simplify_wkb
    from mdl_gis.figures.figures import Figures

    staircase = struct.pack("<BII10d", 1, 2, 5, 0, 0, 1, 0, 1, 1, 2, 1, 2, 2)
    for resolution in None, 1:  # Free vertices and pixel steps each have their own kernels.
        _ = Figures(simplify_wkb(Wkb.from_list([staircase]), Options.parse({"resolution": resolution}))).brief


def _import_uncompiled() -> None:
    chosen = os.environ.get(NO_NUMBA)
    os.environ[NO_NUMBA] = "1"
    try:
        import_module("mdl_gis.engine.pipeline")
    finally:
        if chosen is None:
            del os.environ[NO_NUMBA]
