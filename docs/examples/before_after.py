"""Draw the README's picture: python docs/examples/before_after.py OUT.png"""

import sys
from pathlib import Path

import geopandas
import matplotlib.pyplot as plt

import mdl_gis

before = geopandas.read_file(Path(__file__).parents[2] / "sample_data" / "elevation_bands.gpkg")
after = mdl_gis.simplify(before)
figure, panels = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
for axes, layer, title in zip(panels, (before, after), ("Polygonized raster", "mdl-gis, no options")):
    layer.plot("from_m", ax=axes, cmap="YlGnBu", edgecolor="#22303c", linewidth=0.7, vmin=100, vmax=1300)
    axes.set(xlim=(-84.315, -84.215), ylim=(36.555, 36.62), xticks=[], yticks=[], xlabel="", ylabel="")
    axes.set_title(f"{title}: {layer.count_coordinates().sum():,} vertices in the layer")
figure.savefig(sys.argv[1], dpi=100)
