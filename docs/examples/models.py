"""Draw docs/images/models.png: a mask of three known shapes, as lines and with the model that suits each."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import rasterio.features
import shapely
from shapely.affinity import rotate

import mdl_gis

angle = np.linspace(0, 2 * np.pi, 360, endpoint=False)
radius = 16 + 3 * np.sin(3 * angle) + 2 * np.cos(4 * angle + 1)
shapes = [
    rotate(shapely.Polygon([(9, 11), (41, 11), (41, 26), (27, 26), (27, 39), (9, 39)]), 23),
    shapely.Point(72, 25).buffer(17.4, quad_segs=90),
    shapely.Polygon(np.c_[118 + radius * np.cos(angle), 25 + radius * np.sin(angle)]),
]
mask = rasterio.features.rasterize(shapes, (50, 144))

figure, rows = plt.subplots(2, figsize=(9, 6.8), layout="constrained")
for axes, model in zip(rows, ("line", "auto")):
    axes.imshow(mask, cmap="Greys", vmax=6, extent=(0, 144, 50, 0))
    mdl_gis.vectorize(mask, nodata=0, model=model).boundary.plot(ax=axes, color="#0b5cad")
    axes.set_title(f'model="{model}"')
    axes.set_axis_off()
figure.savefig(sys.argv[1], dpi=90)
