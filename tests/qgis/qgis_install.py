"""A real QGIS, run as a subprocess with a profile of its own."""

from __future__ import annotations

import json
import os
import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

PROJECT = Path(__file__).parents[2]
PLUGIN = "mdl_qgis"
#: The desktop must not call home.
OFFLINE_SETTINGS = r"""
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
[plugin-manager]
automatically-check-for-updates=false
[qgis]
checkVersion=false
[fonts]
downloadMissingFonts=false
"""


@dataclass
class Qgis:
    prefix: Path
    home: Path
    #: Packages that this QGIS's Python does not find among its own, as if they were not installed.
    without: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def profile(self) -> Path:
        return self.home / "profiles" / "default"

    def environment(self) -> dict[str, str]:
        share = self.prefix / "share"
        python_path = [Path(__file__).with_name("startup"), share / "qgis/python", share / "qgis/python/plugins"]
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith(("MDL_GIS", "PYTEST"))},
            "PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(map(str, python_path)),
            "QGIS_PREFIX_PATH": str(self.prefix),
            "QGIS_CUSTOM_CONFIG_PATH": str(self.home),
            "QT_PLUGIN_PATH": str(self.prefix / "plugins"),
            "QT_QPA_PLATFORM": "offscreen",
            "PROJ_DATA": str(share / "proj"),
            "GDAL_DATA": str(share / "gdal"),
            "MDL_TEST_WITHOUT": ",".join(self.without),
            **self.variables,
        }

    def call(self, *command: object, stdin: str = "") -> subprocess.CompletedProcess:
        return subprocess.run(
            list(map(str, command)),
            input=stdin,
            env=self.environment(),
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=900,
        )

    def desktop(self, script: Path, **variables: object) -> subprocess.CompletedProcess:
        """Start the desktop on a virtual screen. `script` runs inside it, and calls `on_screen.start`."""
        (self.profile / "QGIS").mkdir(parents=True, exist_ok=True)
        enabled = f"[PythonPlugins]\n{PLUGIN}=true\n" * (self.profile / "python/plugins" / PLUGIN).exists()
        (self.profile / "QGIS/QGIS3.ini").write_text(OFFLINE_SETTINGS + enabled)
        given = {name: str(value) for name, value in variables.items()}
        on_screen = replace(self, variables={**self.variables, **given, "QT_QPA_PLATFORM": "xcb"})
        screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1700x1000x24"]
        return on_screen.call(*screen, "qgis", "--nologo", "--noversioncheck", "--code", script)

    def attempt(self, algorithm: str, **inputs: object) -> subprocess.CompletedProcess:
        request = json.dumps({"inputs": inputs}, default=str)
        return self.call("qgis_process", "run", algorithm, "-", stdin=request)

    def run(self, algorithm: str, **inputs: object) -> tuple[dict, str]:
        """The results and the log of a run that must succeed."""
        done = self.attempt(algorithm, **inputs)
        assert done.returncode == 0, done.stdout + done.stderr
        answer = json.loads(done.stdout)
        return answer["results"], "\n".join(line for lines in answer["log"].values() for line in lines)


@contextmanager
def with_plugin() -> Iterator[Qgis]:
    """For the screenshots and the benchmarks: the QGIS in MDL_QGIS_PREFIX, with a throw-away profile."""
    with tempfile.TemporaryDirectory() as folder:
        qgis = Qgis(Path(os.environ["MDL_QGIS_PREFIX"]).resolve(), Path(folder))
        built = runpy.run_path(str(PROJECT / "qgis_plugin/build_zip.py"))["build"](qgis.home, {})
        shutil.unpack_archive(built, qgis.profile / "python/plugins")
        yield qgis
