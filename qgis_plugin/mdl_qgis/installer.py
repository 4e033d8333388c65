"""Installs Numba and llvmlite into the QGIS profile, and nothing else: another NumPy would break QGIS's GDAL."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QProcess

from .accelerator import HOME, PACKAGES, forget_crashes, why_none_fits
from .i18n import tr
from .worker import POLL_SECONDS, stop_if_cancelled

#: 0.62 crashes beside a newer LLVM. 0.60 is the last for Python 3.9.
NUMBA = "numba>=0.60,!=0.62.*"


def install(feedback: QgsProcessingFeedback) -> None:
    """Install, and give Numba another chance. A failed or cancelled install changes nothing."""
    if reason := why_none_fits():
        raise QgsProcessingException(reason)
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        fresh, report = Path(scratch, "packages"), Path(scratch, "report.json")
        feedback.pushInfo(tr("Looking for a Numba that fits NumPy {}").format(np.__version__))
        _pip_install(["--dry-run", "--report", str(report), NUMBA, f"numpy=={np.__version__}"], fresh, feedback)
        resolved = [item["metadata"] for item in json.loads(report.read_text("utf-8"))["install"]]
        pins = [f"{item['name']}=={item['version']}" for item in resolved if item["name"] in ("numba", "llvmlite")]
        feedback.setProgress(40)
        feedback.pushInfo(tr("Installing {} into {}").format(", ".join(pins), PACKAGES))
        _pip_install(["--no-deps", *pins], fresh, feedback)
        if PACKAGES.exists():
            PACKAGES.rename(Path(scratch, "replaced"))
        fresh.rename(PACKAGES)
    forget_crashes()
    for outdated in set(HOME.glob("accelerator-*")) - {PACKAGES}:
        shutil.rmtree(outdated, ignore_errors=True)


def _python() -> str:
    """The interpreter that QGIS embeds. On Windows and macOS, `sys.executable` is QGIS itself."""
    beside = Path(sys.executable).parent
    for name in (f"python{sys.version_info.major}.{sys.version_info.minor}", "python3", "python"):
        for folder in (Path(sys.prefix, "bin"), Path(sys.prefix), beside, beside / "bin"):
            if found := shutil.which(str(folder / name)) or shutil.which(str(folder / f"{name}.exe")):
                return found
    raise QgsProcessingException(tr("QGIS's Python program was not found under {}.").format(sys.prefix))


def _pip_install(arguments: list[str], target: Path, feedback: QgsProcessingFeedback) -> None:
    pip = QProcess()
    pip.setStandardOutputFile(QProcess.nullDevice())
    flags = ["-m", "pip", "install", "--no-input", "--only-binary", ":all:", "--target", str(target)]
    pip.start(_python(), flags + arguments)
    while not pip.waitForFinished(int(1000 * POLL_SECONDS)) and pip.state() != QProcess.ProcessState.NotRunning:
        if feedback.isCanceled():
            pip.kill()
            pip.waitForFinished()
            stop_if_cancelled(feedback)
    if pip.error() == QProcess.ProcessError.FailedToStart:
        raise OSError(pip.errorString())
    if pip.exitCode() or pip.exitStatus() != QProcess.ExitStatus.NormalExit:
        complaint = bytes(pip.readAllStandardError()).decode(errors="replace").strip()
        if "ResolutionImpossible" in complaint:
            raise QgsProcessingException(tr("No Numba fits this QGIS's NumPy {}.").format(np.__version__))
        message = tr(
            "The accelerator could not be installed. It needs an internet connection and pip 22.2 or newer "
            "(the package python3-pip on Linux and in OSGeo4W). pip said: {}"
        )
        raise QgsProcessingException(message.format(complaint))
