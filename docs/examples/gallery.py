"""Run the commands in docs/gallery.md and draw them, with the README's picture: python docs/examples/gallery.py DIR"""

import re
import shlex
import sys
import tempfile
from pathlib import Path

import geopandas
import matplotlib.pyplot as plt
import shapely

import mdl_gis
from mdl_gis.cli import main

ROOT = Path(__file__).parents[2]
#: By the target's name: its title in the README, and the middle and width of its view as shares of the layer's.
VIEWS = {
    "cover": ("Land cover", 0.4, 0.5, 0.5),
    "houses": ("Buildings", 0.5, 0.5, 0.51),
    "counties": ("Boundaries for the web", 0.55, 0.5, 0.2),
    "short": ("A GPS track", 0.5, 0.5, 1.4),
    "streams": (None, 0.5, 0.5, 0.22),
    "bands": (None, 0.45, 0.5, 0.3),
}


def read(path):
    if path.suffix == ".tif":
        return mdl_gis.vectorize(path, keep=1, model="line", fit=False)
    return geopandas.read_file(path, layer="tracks" if path.suffix == ".gpx" else 0).set_crs(None, allow_override=True)


def draw(axes, layer, source, name):
    _, x, y, share = VIEWS[name]
    (west, south, east, north), stretch = source.total_bounds, 1.0 if "color" in source else 1.24
    fills = {"color": layer["color"]} if "color" in layer else {"column": "from_m", "cmap": "YlGn", "vmax": 1500}
    if name in ("short", "streams"):
        layer.plot(ax=axes, color="#0b5cad", linewidth=1)
    else:
        layer.plot(ax=axes, **({"color": "#e8eef4"} if name == "counties" else fills))
        layer.boundary.plot(ax=axes, color="#22303c", linewidth=0.3 if name == "cover" else 0.8)
    if name == "short":
        axes.plot(*shapely.get_coordinates(layer.geometry).T, ".", color="#d9480f", markersize=3)
    x, y = west + x * (east - west), south + y * (north - south)
    half = share * max(east - west, (north - south) * stretch) / 2
    axes.set(xlim=(x - half, x + half), ylim=(y - 0.75 * half / stretch, y + 0.75 * half / stretch), aspect=stretch)
    axes.set(xticks=[], yticks=[], ylabel="", xlabel=f"{shapely.get_num_coordinates(layer.geometry).sum():,} vertices")


def save(figure, name):
    figure.savefig(Path(sys.argv[1], name), dpi=90)


overview, grid = plt.subplots(2, 4, figsize=(13, 5.7), layout="constrained")
columns = iter(grid.T)
for command in re.findall(r"^mdl-simplify (.*)", (ROOT / "docs/gallery.md").read_text("utf-8"), re.MULTILINE):
    target, source, *flags = shlex.split(command)
    with tempfile.TemporaryDirectory() as folder:
        if main([f"{folder}/{target}", str(ROOT / source), *flags]):
            sys.exit(1)
        name, pair = Path(target).stem, (read(ROOT / source), read(Path(folder, target)))
    figure, panels = plt.subplots(1, 2, figsize=(9.5, 3.9), layout="constrained")
    views = [panels]
    if title := VIEWS[name][0]:
        views.append(next(columns))
        views[-1][0].set_title(title)
    for view in views:
        for axes, layer in zip(view, pair):
            draw(axes, layer, pair[0], name)
    save(figure, f"gallery-{name}.png")
grid[0, 0].set_ylabel("Before")
grid[1, 0].set_ylabel("After")
save(overview, "jobs.png")
