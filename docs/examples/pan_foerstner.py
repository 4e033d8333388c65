"""Repeat Pan and Förstner's experiment: python docs/examples/pan_foerstner.py OUT.png

A polygon map gets a grey value for each polygon and signal-dependent noise. The image is segmented, its crack edges
are traced, and they are generalized. The paper segments by merging regions; here each pixel takes the nearest grey.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import rasterio.features
import shapely
from matplotlib.collections import LineCollection
from scipy import ndimage

import mdl_gis

SIDE = 256
rng = np.random.default_rng(1)

frame = shapely.box(0, 0, SIDE, SIDE)
cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(rng.uniform(0, SIDE, (70, 2))), extend_to=frame))
cells = shapely.intersection(cells, frame)
farm = shapely.STRtree(shapely.points(rng.uniform(0, SIDE, (14, 2)))).nearest(shapely.centroid(cells))
fields = [shapely.union_all(cells[farm == number], grid_size=1e-6) for number in np.unique(farm)]

greys = rng.permutation(np.linspace(40, 240, len(fields)))
ideal = rasterio.features.rasterize(zip(fields, greys), (SIDE, SIDE), dtype="float64")
image = ndimage.median_filter(ideal + rng.normal(0, 0.8, ideal.shape) * np.sqrt(ideal), 5)
labels = rasterio.features.sieve(abs(image[..., None] - greys).argmin(axis=-1).astype("uint8"), 150)
edges = np.array([shapely.geometry.shape(shape) for shape, _ in rasterio.features.shapes(labels)])

results = {
    "Figure 1: crack edges": edges,
    "Figure 2: split, a = 0": mdl_gis.simplify(edges, method="split", correlation=0),
    "Figure 3: split, a = 1": mdl_gis.simplify(edges, method="split", correlation=1),
    "Our default": mdl_gis.simplify(edges),
}
figure, panels = plt.subplots(1, 4, figsize=(15, 4.1), layout="constrained")
for axes, (title, layer) in zip(panels, results.items()):
    corners = np.unique(shapely.get_coordinates(layer), axis=0)
    for polygons, style in (fields, {"color": "#f2b880", "linewidth": 3}), (layer, {"color": "k", "linewidth": 0.6}):
        rings = shapely.get_rings(shapely.get_parts(polygons))
        axes.add_collection(LineCollection([np.array(ring.coords) for ring in rings], **style))
    axes.plot(*corners.T, "k.", markersize=0 if layer is edges else 3)
    axes.set(title=f"{title} ({len(corners):,} vertices)", aspect=1, xticks=[], yticks=[])
    print(f"{title}: {len(corners)}")
figure.savefig(sys.argv[1], dpi=90)
