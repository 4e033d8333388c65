"""The ZIP against the rules of the QGIS plugin repository. These need no QGIS."""

import ast
import configparser
import subprocess
import sys
import zipfile
from pathlib import PurePosixPath

from qgis_install import PLUGIN, PROJECT

import mdl_gis


def metadata(path):
    parser = configparser.ConfigParser()
    parser.read_string(zipfile.ZipFile(path).read(f"{PLUGIN}/metadata.txt").decode())
    return dict(parser["general"])


def build(*arguments):
    command = [sys.executable, PROJECT / "qgis_plugin/build_zip.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_one_folder_of_sources_with_the_library_and_licence(plugin_zip):
    paths = [PurePosixPath(name) for name in zipfile.ZipFile(plugin_zip).namelist()]
    assert {path.parts[0] for path in paths} == {PLUGIN}
    assert {path.name for path in paths if path.suffix != ".py"} == {"LICENSE", "icon.svg", "metadata.txt"}
    assert PurePosixPath(PLUGIN, "bundled/mdl_gis/engine/pipeline.py") in paths
    assert plugin_zip.stat().st_size < 25_000_000


def test_sources_are_python_39_without_pickle_or_a_shell(plugin_zip):
    archive = zipfile.ZipFile(plugin_zip)
    for name in (name for name in archive.namelist() if name.endswith(".py")):
        code = ast.unparse(ast.parse(archive.read(name), name, feature_version=(3, 9)))
        for banned in ("import pickle", "from pickle", "shell=True", "PyQt5"):
            assert banned not in code, name


def test_metadata(plugin_zip):
    fields = metadata(plugin_zip)
    assert fields["version"] == mdl_gis.__version__
    assert (fields["qgisminimumversion"], fields["qgismaximumversion"]) == ("3.34", "4.99")
    assert fields["hasprocessingprovider"] == "yes"
    assert all(package in fields["about"] for package in ("Shapely", "pyproj", "Numba"))
    assert not {"email", "homepage", "repository", "tracker"} & set(fields)


def test_publisher_fields_are_arguments(tmp_path):
    done = build(tmp_path, "--homepage", "100%25 as given", "--author", "Ä")
    fields = metadata(done.stdout.strip())
    assert (fields["homepage"], fields["author"]) == ("100%25 as given", "Ä")
    assert "--email, --repository, --tracker" in done.stderr


def test_an_unusable_folder_is_one_line(plugin_zip):
    done = build(plugin_zip)
    assert done.returncode == 1
    assert done.stderr.startswith("cannot build the ZIP") and done.stderr.count("\n") == 1


def test_what_the_plugin_never_imports_is_left_out(plugin_zip):
    names = " ".join(zipfile.ZipFile(plugin_zip).namelist())
    assert not [part for part in ("/cli/", "/dask/", "/files/", "raster/reading", "figures/report") if part in names]


def test_bandit_finds_nothing(plugin_zip, tmp_path):
    zipfile.ZipFile(plugin_zip).extractall(tmp_path)
    done = subprocess.run([sys.executable, "-m", "bandit", "-r", tmp_path / PLUGIN], capture_output=True, text=True)
    assert done.returncode == 0 and "lines of code: 0" not in done.stdout, done.stdout
