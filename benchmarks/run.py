"""Time every feature through every interface, beside its peers in the same run, and print Markdown tables.

    python benchmarks/run.py [SECTION ...]

Peers are looked for in MDL_QGIS_PREFIX/bin and on PATH: ogr2ogr and mapshaper. One that is missing is named
and left out. Needs the bench extra and Linux, and a machine that is otherwise idle.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import geopandas
import layers
import numpy as np
import shapely

import mdl_gis

HERE = Path(__file__).parent
QGIS = Path(os.environ.get("MDL_QGIS_PREFIX", "no-qgis"))
PEER_VARIABLES = {"PROJ_DATA": str(QGIS / "share" / "proj")} if QGIS.exists() else {}
COMMAND = [sys.executable, "-m", "mdl_gis", "-q"]
CRS = "EPSG:32633"
#: Each with the tolerance that its peers are given: one step.
KINDS = [(layers.land_cover, 30.0), (layers.districts, 20.0), (layers.rivers, 5.0), (layers.one_ring, 1.0)]
Rows = Iterator[list[Any]]


def seconds(call: Callable[..., Any], *arguments: Any, runs: int = 4, **options: Any) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def size(layer: Any) -> int:
    return int(np.sum(shapely.get_num_coordinates(layer)))


def process(command: list[Any], runs: int = 2, **variables: str) -> tuple[float, float]:
    """Seconds, and peak megabytes. A fresh launcher measures it, since a child starts with its parent's peak."""
    launcher = "import os, sys; _, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)"
    launcher += "; print(used.ru_maxrss); sys.exit(status != 0)"
    results, environment = [], {**os.environ, **variables}
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-Sc", launcher, *command], capture_output=True, text=True, env=environment
        )
        if done.returncode:
            print(f"{command[0]} failed: {done.stderr.strip()[-200:]}", file=sys.stderr)
            return math.nan, math.nan
        results.append((time.perf_counter() - start, int(done.stdout.split()[-1]) / 1000))
        if results[-1][0] > 20:  # At this length, a second run would change little.
            break
    return min(results)


def saved(layer: np.ndarray, path: Path) -> Path:
    geopandas.GeoDataFrame({"number": np.arange(len(layer))}, geometry=layer, crs=CRS).to_file(path)
    return path


def function(_: Path) -> Rows:
    """Geometries in to geometries out, warm. A ratio above 1 means that we are faster."""
    import topojson

    yield ["Layer", "Vertices", "Function, ns/vertex", "Accessor, ns/vertex", "GEOS / ours", "topojson / ours"]
    for make, step in [*KINDS, (layers.resampled, 1.0), (layers.buildings, 0.5)]:
        for vertices in (10_000, 1_000_000 if (make, step) in KINDS else 300_000):
            layer = make(vertices)
            frame, count = geopandas.GeoDataFrame(geometry=layer, crs=CRS), size(layer)
            ours, accessor = seconds(mdl_gis.simplify, layer), seconds(frame.mdl.simplify)
            peer = shapely.simplify if make is layers.rivers else shapely.coverage_simplify
            geos, topo = seconds(peer, layer, step, runs=2) / ours, math.nan
            if vertices < 100_000:
                topo = seconds(topojson.Topology, frame, prequantize=False, toposimplify=step, runs=1) / ours
            yield [make.__name__, f"{count:,}", round(ours / count * 1e9), round(accessor / count * 1e9), geos, topo]


def options(_: Path) -> Rows:
    """Each option's time over the default's, on a million vertices."""
    names = ["keep 50%", "keep 10%", "tolerance", "fit", "barriers", "mask", "precision", "split", "snap", "explain"]
    yield ["Layer", *names]
    for make, step in KINDS:
        layer = make(1_000_000)
        bounds = shapely.total_bounds(layer)
        towns = shapely.points(np.random.default_rng(0).uniform(bounds[:2], bounds[2:], (10_000, 2)))
        chosen = [{"keep": 0.5}, {"keep": 0.1}, {"tolerance": step}, {"fit": True}, {"barriers": towns}]
        chosen += [{"mask": shapely.box(*bounds).centroid.buffer(np.ptp(bounds[::2]) / 3)}]
        chosen += [{"precision": step / 1000}, {"method": "split"}, {"snap": step / 100}]
        calls = [partial(mdl_gis.simplify, **given) for given in chosen] + [mdl_gis.explain]
        default = seconds(mdl_gis.simplify, layer)
        yield [make.__name__, *(seconds(call, layer, runs=3) / default for call in calls)]


def models(_: Path) -> Rows:
    """Each model's time over that of fitted lines, and buildingregulariser's over that of right angles."""
    from buildingregulariser import regularize_geodataframe

    names = ["square", "arc", "smooth", "auto"]
    yield ["Layer", "Vertices", "Lines, ns/vertex", *names, "buildingregulariser / square"]
    for make in (layers.buildings, layers.land_cover, layers.districts, layers.rivers):
        for vertices in (10_000, 300_000):
            frame, peer = geopandas.GeoDataFrame(geometry=make(vertices), crs=CRS), math.nan
            line, *others = (seconds(frame.mdl.simplify, model=name, fit=True) for name in ("line", *names))
            if make is layers.buildings:
                peer = seconds(regularize_geodataframe, frame, runs=2) / others[0]
            count = size(frame.geometry)
            yield [make.__name__, f"{count:,}", round(line / count * 1e9), *(time / line for time in others), peer]


def threads(_: Path) -> Rows:
    """One thread's time over two threads', on a million vertices."""
    from mdl_gis.engine.pipeline import simplify_wkb
    from mdl_gis.geometry.shapes import to_wkb
    from mdl_gis.options import Options

    yield ["Layer", "Function", "Engine alone"]
    for make, _step in KINDS:
        layer = make(1_000_000)
        one, two = (seconds(mdl_gis.simplify, layer, threads=count, runs=6) for count in (1, 2))
        alone = [seconds(simplify_wkb, to_wkb(layer), Options(threads=count), runs=6) for count in (1, 2)]
        yield [make.__name__, one / two, alone[0] / alone[1]]


def working_memory(name: str) -> None:
    """Print the bytes per vertex that one run takes beyond its input and output. Meant for a fresh process."""

    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    mdl_gis.simplify(getattr(layers, name)(20_000))
    layer = getattr(layers, name)(1_000_000)
    Path("/proc/self/clear_refs").write_text("5")
    before, result = kilobytes("VmRSS:"), mdl_gis.simplify(layer)
    output = 24 * size(result[[new is not old for new, old in zip(result, layer)]])  # GEOS stores three doubles.
    print(round(((kilobytes("VmHWM:") - before) * 1024 - output) / size(layer)))


def scaling(_: Path) -> Rows:
    """Ten times the input, on usual layers and on the worst shapes."""
    yield ["Layer", "Vertices", "ns/vertex", "Time over a tenth's", "Bytes/vertex"]
    # Large blocks then go back to the system when they are freed, so that making the layer leaves none to reuse.
    environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "131072", "MALLOC_TRIM_THRESHOLD_": "131072"}
    for make in [kind for kind, _step in KINDS] + layers.WORST:
        small, large = make(100_000), make(1_000_000)
        each = [seconds(mdl_gis.simplify, layer) / size(layer) for layer in (small, large)]
        command = [sys.executable, "-c", f"import run; run.working_memory({make.__name__!r})"]
        memory = subprocess.check_output(command, cwd=HERE, env=environment, text=True).strip()
        yield [make.__name__, f"{size(large):,}", round(each[1] * 1e9), 10 * each[1] / each[0], memory]


def piles(_: Path) -> Rows:
    """Layers whose features all lie close together or over one another: ten times the features."""
    yield ["Layer", "Features", "Seconds", "Time over a tenth's"]
    for make, count in layers.PILED.items():
        small, large = (seconds(mdl_gis.simplify, make(features), runs=3) for features in (count // 10, count))
        yield [make.__name__, f"{count:,}", f"{large:.2f}", large / small]


def program(name: str) -> str | None:
    if not (path := shutil.which(name, path=QGIS / "bin") or shutil.which(name)):
        print(f"{name} is missing.", file=sys.stderr)
    return path


def start(folder: Path) -> Rows:
    """Fixed costs."""
    line = shapely.LineString(layers.rivers(500)[0].coords[:100])
    small = [*COMMAND, "-overwrite", folder / "small.gpkg", saved(layers.land_cover(30_000), folder / "in.gpkg")]
    yield ["What", "Time"]
    yield ["One line of 100 vertices, warm", f"{seconds(mdl_gis.simplify, line, runs=2000) * 1e6:.0f} µs"]
    yield ["`--help`", f"{process([*COMMAND, '--help'], 5)[0]:.2f} s"]
    for name, flags in ("The very first run", []), ("The very first run, with `--generalize`", ["--generalize"]):
        with tempfile.TemporaryDirectory() as cache:
            yield [name, f"{process([*small, *flags], 1, NUMBA_CACHE_DIR=cache)[0]:.1f} s"]
    large = saved(layers.land_cover(68_000), folder / "plain.gpkg")
    plain = process([*COMMAND, folder / "out.gpkg", large], 1, MDL_GIS_NO_NUMBA="1")[0]
    yield ["A file of 100,000 vertices, without Numba", f"{plain:.1f} s"]


def files(folder: Path) -> Rows:
    """File to file, keeping a quarter of the vertices: seconds and peak megabytes of the whole process."""
    mapshaper = program("mapshaper")
    yield ["Layer", "Vertices", "Format", "mdl-simplify", "mapshaper", "mapshaper / ours"]
    for make, vertices in (layers.districts, 4000), (layers.districts, 5_000_000), (layers.land_cover, 1_000_000):
        layer = make(vertices)
        for suffix in (".shp", ".gpkg", ".geojson"):
            source, target = saved(layer, folder / f"{make.__name__}{vertices}{suffix}"), folder / f"result{suffix}"
            ours, peer = process([*COMMAND, "-overwrite", target, source, "--keep", "25%"], 4), (math.nan, math.nan)
            if mapshaper:
                peer = process([mapshaper, source, "-simplify", "25%", "keep-shapes", "-o", "force", target], 3)
            target.unlink()
            cells = [f"{time:.2f} s, {memory:,.0f} MB" for time, memory in (ours, peer)]
            yield [make.__name__, f"{size(layer):,}", suffix, *cells, peer[0] / ours[0]]


def conversions(folder: Path) -> Rows:
    """From one format to another, with the summary: seconds of the whole process. ogr2ogr keeps no topology."""
    ogr2ogr, layer = program("ogr2ogr"), layers.land_cover(300_000)
    sources = {suffix: saved(layer, folder / f"cover{suffix}") for suffix in (".gpkg", ".geojson")}
    geopandas.read_file(sources[".gpkg"]).to_crs(4326).to_file(folder / "cover.kml", driver="KML")
    sources[".kml"], sources[".gpx"] = folder / "cover.kml", folder / "ride.gpx"
    sources[".gpx"].write_text(layers.ride(100_000))
    yield ["From", "To", "Vertices", "mdl-simplify", "ogr2ogr -simplify", "ogr2ogr / ours"]
    pairs = [(".gpkg", suffix) for suffix in (".gpkg", ".fgb", ".parquet", ".geojson")]
    for old, new in [*pairs, (".geojson", ".gpkg"), (".kml", ".kml"), (".gpx", ".gpx")]:
        target, peer = folder / f"result{new}", math.nan
        ours = process([*COMMAND[:-1], "-overwrite", target, sources[old]], 3)[0]
        target.unlink()
        if ogr2ogr:
            flags = ["-simplify", "3e-4" if old == new != ".gpkg" else "30", *["tracks"] * (old == ".gpx")]
            peer = process([ogr2ogr, target, sources[old], *flags], 1, **PEER_VARIABLES)[0]
            target.unlink(missing_ok=True)
        yield [old, new, f"{100_000 if old == '.gpx' else size(layer):,}", ours, peer, peer / ours]


def finished_maps(folder: Path) -> Rows:
    """`generalize` on land cover at 1:100k, through each interface: seconds. The peer only simplifies."""
    import dask_geopandas

    import mdl_gis.dask

    heads = ["Function", "Accessor", "Command", "Dask, with `min_area=0`", "`coverage_simplify`"]
    yield ["Vertices", *heads]
    for vertices in 10_000, 500_000:
        layer, given = layers.land_cover(vertices), {"map_scale": "1:100k", "classes": "kind"}
        frame = geopandas.GeoDataFrame({"kind": np.arange(len(layer)) % 5}, geometry=layer, crs=CRS)
        frame.to_file(source := folder / f"{vertices}.gpkg")
        lazy = dask_geopandas.from_geopandas(frame, 2).mdl.generalize(map_scale="1:100k", min_area=0)
        flags = ["--generalize", "--map-scale", "1:100k", "--classes", "kind"]
        times = [
            seconds(mdl_gis.generalize, frame, runs=3, **given),
            seconds(frame.mdl.generalize, runs=2, **given),
            process([*COMMAND, "-overwrite", folder / "out.gpkg", source, *flags])[0],
            seconds(lazy.compute, runs=2),
            seconds(shapely.coverage_simplify, layer, 30, runs=2),
        ]
        yield [f"{size(layer):,}", *(f"{time:.2f}" for time in times)]


def web(folder: Path) -> Rows:
    """Ours and the peer's seconds. Commands are timed as whole processes, and TopoJSON in memory."""
    import topojson

    yield ["Work", "Layer", "Vertices", "Ours", "Peer", "Peer's", "Peer / ours"]
    ogr2ogr = program("ogr2ogr")
    made = {
        "countries": layers.countries(500_000),
        "districts": layers.districts(100_000),
        "land_cover": layers.land_cover(30_000),
    }
    for name, layer in made.items():
        frame = geopandas.GeoDataFrame({"number": np.arange(len(layer))}, geometry=layer)
        frame = frame.set_crs(4326 if name == "countries" else CRS).to_crs(4326)
        frame.to_file(source := folder / f"{name}.gpkg")
        step = shapely.length(frame.geometry.values).sum() / size(layer)
        peer = seconds(lambda frame=frame, step=step: topojson.Topology(frame, toposimplify=step).to_dict(), runs=1)
        rows = {"TopoJSON": (seconds(frame.mdl.to_topojson), "`topojson`", peer)}
        plain = [*COMMAND, "-overwrite", folder / "map.topojson", source]
        for limit in ("60kB", "250kB") if name != "land_cover" else ():
            rows[f"`--max-size {limit}`"] = process([*plain, "--max-size", limit])[0], "A plain run", process(plain)[0]
        if ogr2ogr and name == "countries":
            flags = ["-dsco", "MINZOOM=0", "-dsco", "MAXZOOM=8", "-dsco", "SIMPLIFICATION=8"]
            flags += ["-clipsrc", "-180", "-85", "180", "85"]
            ours = process([*COMMAND, folder / "ours.pmtiles", source, "--zooms", "0-8"], 1)[0]
            peer = process([ogr2ogr, folder / "peer.pmtiles", source, *flags], 1, **PEER_VARIABLES)[0]
            rows["`--zooms 0-8`"] = ours, "`ogr2ogr`", peer
        for work, (ours, peer_name, peer) in rows.items():
            yield [work, name, f"{size(layer):,}", f"{ours:.2f}", peer_name, f"{peer:.2f}", f"{peer / ours:.2f}"]


def rasters(folder: Path) -> Rows:
    """`vectorize`'s time over that of `rasterio.features.shapes` alone, and the command's seconds and megabytes."""
    import rasterio.features

    yield ["Pixels", "Enlarged", "Lines", "auto", "auto with a sieve of 20", "The command, with that sieve"]
    for side, enlarged in (300, 1), (1500, 1), (1500, 6):
        pixels = layers.classes(side // enlarged).repeat(enlarged, 0).repeat(enlarged, 1)
        peer = seconds(lambda pixels=pixels: list(rasterio.features.shapes(pixels)), runs=3)
        times = [
            seconds(mdl_gis.vectorize, pixels, runs=3, **given) / peer
            for given in ({"model": "line"}, {}, {"sieve": 20})
        ]
        place = {"crs": CRS, "transform": rasterio.Affine.scale(30, -30), "dtype": "uint8"}
        with rasterio.open(folder / "in.tif", "w", "GTiff", side, side, 1, **place) as raster:
            raster.write(pixels, 1)
        time, memory = process([*COMMAND, "-overwrite", folder / "out.gpkg", folder / "in.tif", "--sieve", "20"])
        yield [f"{side} x {side}", enlarged, *times, f"{time:.1f} s, {memory:,.0f} MB"]


def qgis(folder: Path) -> Rows:
    """In QGIS, from a file to a temporary layer, warm: seconds."""
    names = [
        "mdl:simplify",
        "mdl:simplifylayers",
        "mdl:explain",
        "mdl:generalize",
        "mdl:webmap",
        "native:coveragesimplify",
    ]
    yield ["Layer", "Vertices", *names]
    if not QGIS.exists():
        print("MDL_QGIS_PREFIX is not set.", file=sys.stderr)
        return
    for make, _step in KINDS[:2]:
        for vertices in (10_000, 300_000):
            layer = make(vertices)
            command = [
                QGIS / "bin" / "python",
                HERE / "qgis_peers.py",
                saved(layer, folder / f"q{vertices}{make.__name__}.gpkg"),
            ]
            times = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            yield [make.__name__, f"{size(layer):,}", *(f"{times[name]:.3f}" for name in names)]


def preview(folder: Path) -> Rows:
    """In the QGIS desktop, with the whole layer in view: seconds from a move of the slider to the new picture."""
    yield ["Layer", "Vertices", "Median", "Longest", "Longest pause of the window"]
    if not QGIS.exists():
        print("MDL_QGIS_PREFIX is not set.", file=sys.stderr)
        return
    sys.path.insert(0, str(HERE.parent / "tests" / "qgis"))
    from qgis_install import with_plugin

    made = {
        "land_cover": layers.land_cover(68_000),
        "districts": layers.districts(105_000),
        "rivers": layers.rivers(100_000),
    }
    paths = os.pathsep.join(str(saved(layer, folder / f"{name}.gpkg")) for name, layer in made.items())
    with with_plugin() as desktop:
        printed = desktop.desktop(HERE.resolve() / "qgis_preview.py", MDL_LAYERS=paths).stdout
    for name, (in_view, *times) in zip(made, json.loads(printed.splitlines()[-1])):
        yield [name, f"{in_view:,}", *(f"{time:.2f}" for time in times)]


def dask(folder: Path) -> Rows:
    """50 million vertices, GeoParquet to GeoParquet, on two workers of 2 GB each."""
    import resource

    import dask_geopandas
    from distributed import Client

    import mdl_gis.dask  # noqa: F401

    (folder / "parts").mkdir()
    count, origins = 0, list(np.ndindex(7, 7))
    for number, origin in enumerate(origins):
        layer = layers.districts(1_030_000, origin)
        geopandas.GeoDataFrame(geometry=layer, crs=CRS).to_parquet(folder / "parts" / f"{number}.parquet")
        count += size(layer)
    yield ["Vertices", "Partitions", "Seconds", "Workers' peak, MB", "Workers restarted"]
    settings = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB", "dashboard_address": None}
    with Client(host="127.0.0.1", **settings) as client:
        workers, lazy = client.run(os.getpid), dask_geopandas.read_parquet(folder / "parts").mdl.simplify()
        took = seconds(lazy.to_parquet, folder / "simple", runs=1)
        peak = max(client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).values()) / 1000
        restarted = len(set(client.run(os.getpid).values()) - set(workers.values()))
    yield [f"{count:,}", len(origins), took, f"{peak:,.0f}", restarted]


def show(rows: Rows) -> None:
    for number, row in enumerate(rows):
        cells = [("-" if math.isnan(cell) else f"{cell:.1f}") if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|" + ("\n" + "|---" * len(row) + "|") * (number == 0), flush=True)


def main() -> None:
    every = (
        function,
        options,
        models,
        threads,
        scaling,
        piles,
        start,
        files,
        conversions,
        finished_maps,
        rasters,
        web,
        qgis,
        preview,
        dask,
    )
    sections = {one.__name__: one for one in every}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(sections)}; all by default")
    chosen = parser.parse_args().sections or list(sections)
    if unknown := set(chosen) - set(sections):
        parser.error(f"unknown section {min(unknown)}")
    warnings.simplefilter("ignore", mdl_gis.BudgetWarning)
    for name in chosen:
        print(f"\n## {name}\n\n{sections[name].__doc__}\n")
        with tempfile.TemporaryDirectory() as folder:
            show(sections[name](Path(folder)))


if __name__ == "__main__":
    main()
