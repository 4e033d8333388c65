"""What Windows does differently, by simulation."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cli_support import districts, snapshot, vertices
from maps import land_cover, with_copied_borders

import mdl_gis.dask.work
from mdl_gis import simplify
from mdl_gis.files.gdal.library import candidates
from mdl_gis.runtime import workers


class NarrowNumpy:
    """NumPy 1 on Windows, where an integer array is 32 bits wide unless it is told otherwise."""

    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in ("arange", "array", "full", "cumsum", "where", "zeros", "empty"):
            return function

        def narrow(*arguments, **settings):
            result, given = function(*arguments, **settings), [*arguments, *settings.values()]
            arrays = (
                [] if name == "arange" else [np.asarray(x) for x in given if isinstance(x, (np.ndarray, np.generic))]
            )
            wide = any(x is np.int64 for x in given) or any(x.dtype == np.int64 for x in arrays)
            return result.astype(np.int32) if result.dtype == np.int64 and not wide else result

        return narrow


def test_chunks_of_a_large_layer_with_32_bit_integers(monkeypatch):
    monkeypatch.setattr(workers, "np", NarrowNumpy())
    with workers.Workers(2) as pool:
        starts, stops = np.transpose(pool.run(lambda *chunk: chunk, 400_000_000))
    assert starts[0] == 0 and (starts[1:] == stops[:-1]).all() and (stops - starts).max() <= workers.LARGEST_CHUNK


@pytest.mark.parametrize("options", [{}, {"keep": 0.8, "fit": True}, {"precision": 0.5, "snap": 0.1}], ids=str)
def test_same_map_with_32_bit_integers(monkeypatch, options):
    rng = np.random.default_rng(0)
    layer = with_copied_borders(land_cover(rng, 60), rng, 1e-4)
    expected = simplify(layer, **options)
    for name, module in list(sys.modules.items()):
        # Kernels are compiled against the real module, and allocate nothing.
        if name.startswith(mdl_gis.__name__) and hasattr(module, "np") and not hasattr(module, "kernel"):
            monkeypatch.setattr(module, "np", NarrowNumpy())
    assert (simplify(layer, **options) == expected).all()


@pytest.mark.parametrize("locked", ["old.shp", "old.dbf", "old.shx"])
def test_locked_file_leaves_the_old_shapefile_whole(refused, source, monkeypatch, locked):
    districts()[:2].to_file("old.shp")
    before, replace = snapshot("."), os.replace

    def guarded(source, place):
        if Path(locked).resolve() in (Path(source), Path(place)):
            raise PermissionError(13, "The file is being used by another process")
        replace(source, place)

    monkeypatch.setattr(os, "replace", guarded)
    assert "used by another process" in refused("old.shp", source, "-overwrite")
    assert snapshot(".") == before


def test_result_is_built_in_a_folder_that_inherits_its_rights(run, source, monkeypatch):
    modes, mkdir = {}, os.mkdir

    def recording(path, mode=0o777):
        modes[Path(path).resolve()] = mode
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", recording)
    run("out.shp", source)
    assert {mode for path, mode in modes.items() if path.is_relative_to(Path.cwd())} == {0o777}


def test_name_in_another_case(run, monkeypatch):
    """The folder lists Roads.*, and roads.* opens the same files."""
    districts().to_file("Roads.shp")
    listed = list(Path().iterdir())
    for file in listed:
        os.link(file, file.name.lower())
    monkeypatch.setattr(Path, "iterdir", lambda path, real=Path.iterdir: iter(listed) if path == Path() else real(path))
    run("out.gpkg", "roads.shp")
    assert vertices("out.gpkg") > 0


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "ascii"])
def test_help_in_any_code_page(encoding):
    words = [sys.executable, "-m", "mdl_gis", "--help"]
    done = subprocess.run(words, env={**os.environ, "PYTHONIOENCODING": encoding}, capture_output=True, check=True)
    assert b"--tolerance" in done.stdout


def test_names_of_gdals_library(tmp_path):
    (tmp_path / "pyogrio.libs").mkdir()
    (wheel := tmp_path / "pyogrio.libs" / "gdal-1a2b.dll").touch()
    assert candidates(tmp_path / "pyogrio" / "_ogr.pyd", (3, 12, 1), "win32") == [str(wheel), "gdal312.dll", "gdal.dll"]
