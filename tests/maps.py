"""Small maps for the tests: staircases, and seeded random coverages, networks and islands."""

from pathlib import Path

import numpy as np
import rasterio.features
import shapely
from scipy import ndimage

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
SHARED = ROOT.parent / "shared"


def count(geometries):
    return int(np.sum(shapely.get_num_coordinates(geometries)))


def vertices(geometries):
    return set(map(tuple, shapely.get_coordinates(geometries).tolist()))


def stairs(width=40, slope=0.7, start=(0, 0)):
    """The corners of a straight line traced on pixels of size 1."""
    points = [(0, 0)]
    for x in range(1, width + 1):
        y = round(x * slope) if x < width else points[-1][1]
        if y != points[-1][1] or x == width:
            points += [(x, points[-1][1]), (x, y)]
    return [(x + start[0], y + start[1]) for x, y in dict.fromkeys(points)]


def under(line, depth=-12):
    """The ring of the land below a line that runs from left to right."""
    return [*line, (line[-1][0], depth), (line[0][0], depth), line[0]]


def polygonized(labels, mask=None):
    found = rasterio.features.shapes(labels.astype("int32"), mask=mask)
    return np.array([shapely.geometry.shape(shape) for shape, _ in found], object)


def land_cover(rng, size=28):
    field = ndimage.gaussian_filter(rng.normal(size=(4, size, size)), (0, *[rng.uniform(0.7, 3)] * 2))
    labels = field.argmax(axis=0)
    return polygonized(labels, labels != labels[0, 0] if rng.random() < 0.3 and np.ptp(labels) else None)


def wobbly_coverage(rng, cells=10):
    frame = shapely.box(0, 0, 64, 64)
    sites = shapely.multipoints(rng.uniform(0, 64, (cells, 2)))
    lines = shapely.get_parts(
        shapely.intersection(
            shapely.voronoi_polygons(sites, only_edges=True, extend_to=frame.buffer(9)), frame.buffer(4)
        )
    )
    lines = shapely.segmentize(lines, 1.0)
    bent = shapely.transform(lines, lambda xy: xy + 1.2 * np.sin(xy[:, ::-1] / 3) + 0.08 * np.sin(xy[:, ::-1] * 37))
    return shapely.get_parts(shapely.polygonize([shapely.union_all([*bent, frame.exterior])]))


def with_copied_borders(coverage, rng, noise):
    """Every other polygon has been through something that moves its vertices by up to `noise`, alike for all."""
    copy, waves = coverage.copy(), rng.uniform(1, 9)
    copy[1::2] = shapely.transform(coverage[1::2], lambda xy: xy + noise * np.sin(waves * xy[:, ::-1] + 1))
    return copy


def network(rng):
    """Lines on a small grid, which cross, touch, overlap and turn back in every way, with smooth lines and points."""
    found = []
    for _ in range(rng.integers(2, 7)):
        steps = rng.integers(-1, 3, (rng.integers(1, 30), 2)) * rng.choice([-1, 1], 2)
        found.append(shapely.LineString(np.r_[rng.integers(-8, 9, (1, 2)), steps].cumsum(axis=0)))
    for _ in range(rng.integers(0, 4)):
        heading = rng.normal(0, 0.25, 60).cumsum() + rng.uniform(0, 7)
        found.append(shapely.LineString(np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0) + rng.uniform(-9, 9, 2)))
    return np.array([*found, *shapely.points(rng.integers(-20, 21, (6, 2)) / 2)], object)


def nested_islands(rng):
    """Lakes in islands in lakes, close together, with specks between them."""
    angle = np.linspace(0, 2 * np.pi, rng.integers(30, 120), endpoint=False)
    shape = 1 + 0.25 * np.sin(angle * rng.integers(2, 6)) + rng.normal(0, 0.01, len(angle))
    rings = [
        np.c_[np.cos(angle), np.sin(angle)] * (shape * radius)[:, None]
        for radius in 20 - rng.uniform(0.02, 1.5, 6).cumsum()
    ]
    rings = [np.roll(ring, rng.integers(len(angle)), axis=0) for ring in rings]
    islands = [shapely.Polygon(rings[i], [rings[i + 1]]) for i in range(0, 6, 2)]
    specks = shapely.buffer(shapely.points(rings[0][::5] * 1.012), 0.03, quad_segs=2)
    return np.array([*islands, shapely.Polygon(rings[-1]), *specks], object)


MAKERS = land_cover, wobbly_coverage, network, nested_islands
