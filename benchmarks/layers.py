"""Seeded layers of any size for the benchmarks. None was used to choose the method's constants."""

from __future__ import annotations

import numpy as np
import rasterio.features
import shapely
from scipy import ndimage


def classes(side: int) -> np.ndarray:
    """A raster of five classes, with patches of all sizes."""
    noise = np.random.default_rng(1).standard_normal((5, side, side), np.float32)
    field = ndimage.gaussian_filter(noise, (0, 1.2, 1.2)) + 5 * ndimage.gaussian_filter(noise, (0, 6, 6))
    return field.argmax(axis=0).astype("uint8")


def land_cover(vertices: int) -> np.ndarray:
    shapes = rasterio.features.shapes(classes(int((vertices * 2.4) ** 0.5)))
    return shapely.transform(np.array([shapely.geometry.shape(shape) for shape, _ in shapes]), lambda xy: xy * 30)


def resampled(vertices: int) -> np.ndarray:
    """A coarse raster that was enlarged 60 times and then polygonized, so that its staircases are very long."""
    noise = np.random.default_rng(10).standard_normal((4, *[max(int((vertices / 53) ** 0.5), 4)] * 2), np.float32)
    fields = [ndimage.zoom(ndimage.gaussian_filter(each, 1), 60, order=1) for each in noise]
    shapes = rasterio.features.shapes(np.argmax(fields, axis=0).astype("uint8"))
    return np.array([shapely.geometry.shape(shape) for shape, _ in shapes])


def districts(vertices: int, origin: tuple[int, int] = (0, 0)) -> np.ndarray:
    """A coverage with winding, slightly noisy borders, of 200 vertices a district. Blocks at other origins join it."""
    side, t = round((vertices / 200) ** 0.5), np.arange(50) / 50
    ring = np.r_[np.c_[t, 0 * t], np.c_[0 * t + 1, t], np.c_[1 - t, 0 * t + 1], np.c_[0 * t, 1 - t]]
    cells = np.indices((side, side)).reshape(2, -1).T + np.array(origin) * side
    xy = np.rint((cells[:, None] + ring) * 50) * 20
    shift = sum(
        size * np.sin(xy[..., ::-1] / wave + xy / (3.1 * wave)) for size, wave in [(130, 410), (25, 67), (1, 7)]
    )
    return shapely.polygons(xy + shift)


def countries(vertices: int) -> np.ndarray:
    """In lon/lat: 200 countries with rough borders, on a third of the globe."""
    steps, rng = vertices // 800, np.random.default_rng(7)
    t = np.arange(steps) / steps
    ring = np.r_[np.c_[t, 0 * t], np.c_[0 * t + 1, t], np.c_[1 - t, 0 * t + 1], np.c_[0 * t, 1 - t]]
    xy = np.rint((np.indices((20, 10)).reshape(2, -1).T[:, None] + ring) * steps) / steps * 10 - (100, 40)
    for wave in 4 / 1.8 ** np.arange(int(np.log(steps / 3) / np.log(1.8))):  # Each shear keeps the map unfolded.
        for axis in 0, 1:
            xy[..., axis] += 0.25 * wave * np.sin(xy[..., 1 - axis] / wave + rng.uniform(0, 7))
    return shapely.polygons(xy)


def buildings(vertices: int) -> np.ndarray:
    """A polygonized mask of L-shaped houses at all angles, in pixels of 0.5 m."""
    side, rng = max(int((vertices / 70) ** 0.5), 1), np.random.default_rng(6)
    (w, h), (a, b) = rng.uniform(14, 34, (2, side * side, 1)), rng.uniform(0.4, 0.7, (2, side * side, 1))
    z = np.hstack([0 * w, w, w + h * b * 1j, w * a + h * b * 1j, w * a + h * 1j, h * 1j]) - (w + h * 1j) / 2
    row, column = np.indices((side, side)).reshape(2, -1, 1)
    z = z * np.exp(2j * np.pi * rng.random(w.shape)) + 50 * (column + 1j * row) + 25 + 25j
    mask = rasterio.features.rasterize(shapely.polygons(np.dstack([z.real, z.imag])), (50 * side,) * 2, dtype="uint8")
    shapes = rasterio.features.shapes(mask, mask > 0)
    return shapely.transform(np.array([shapely.geometry.shape(shape) for shape, _ in shapes]), lambda xy: xy / 2)


def rivers(vertices: int) -> np.ndarray:
    """Winding lines of 500 vertices, side by side in columns."""
    count, rng = max(vertices // 500, 1), np.random.default_rng(2)
    heading = np.sin(ndimage.gaussian_filter1d(rng.normal(0, 3, (count, 500)), 3))
    start = np.c_[np.arange(count) // 50 * 6000, np.arange(count) % 50 * 3000]
    return shapely.linestrings(
        np.stack([np.cos(heading), np.sin(heading)], axis=-1).cumsum(axis=1) * 10 + start[:, None]
    )


def ride(points: int) -> str:
    """A GPX track with a height and a time for each second."""
    second, heading = np.arange(points), np.random.default_rng(11).normal(0, 0.1, points).cumsum()
    lon, lat = 8 + 5e-5 * np.cos(heading).cumsum(), 47 + 5e-5 * np.sin(heading).cumsum()
    rows = zip(lat, lon, 500 + 30 * np.sin(second / 300), np.datetime64("2020-01-01T00:00:00") + second)
    point = '<trkpt lat="{:.7f}" lon="{:.7f}"><ele>{:.1f}</ele><time>{}Z</time></trkpt>\n'.format
    return "".join(['<gpx version="1.1"><trk><trkseg>', *(point(*row) for row in rows), "</trkseg></trk></gpx>"])


def one_ring(vertices: int) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    rough = ndimage.gaussian_filter1d(np.random.default_rng(3).normal(0, 4, vertices), 3, mode="wrap")
    return np.array([shapely.Polygon(np.c_[np.cos(angle), np.sin(angle)] * (vertices / 6 + rough)[:, None])])


def _line(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([shapely.linestrings(x, y)])


def straight(vertices: int) -> np.ndarray:
    return _line(np.arange(vertices) * 0.8, np.arange(vertices) * 0.6)


def nearly_straight(vertices: int) -> np.ndarray:
    return _line(np.arange(vertices), np.random.default_rng(4).normal(0, 0.01, vertices))


def spiral(vertices: int) -> np.ndarray:
    """Its turns are one step apart."""
    angle = np.sqrt(np.arange(1, vertices + 1) * 4 * np.pi)
    return _line(angle * np.cos(angle) / (2 * np.pi), angle * np.sin(angle) / (2 * np.pi))


def zigzag(vertices: int) -> np.ndarray:
    return _line(np.arange(vertices), np.arange(vertices) % 2 * 7.3)


def _specks(count: int, corners: int) -> np.ndarray:
    side, angle = int(count**0.5) + 1, np.arange(corners) * 2 * np.pi / corners
    centres = np.c_[np.arange(count) // side, np.arange(count) % side] * 3.0
    return shapely.linearrings(centres[:, None] + np.c_[np.cos(angle), np.sin(angle)])


def many_holes(vertices: int) -> np.ndarray:
    holes = _specks(vertices // 10, 9)
    return np.array(
        [shapely.polygons(shapely.box(*np.add(shapely.total_bounds(holes), [-2, -2, 2, 2])).exterior, holes)]
    )


def tiny_polygons(vertices: int) -> np.ndarray:
    """As many polygons as `vertices`."""
    return shapely.polygons(_specks(vertices, 4))


def copies(vertices: int) -> np.ndarray:
    return np.repeat(shapely.segmentize(rivers(500), 10 / max(vertices // 500_000, 1) + 0.1), 1000)[: vertices // 500]


def long_across_dense(vertices: int) -> np.ndarray:
    dense, count = rivers(vertices), vertices // 1000
    x0, y0, x1, y1 = shapely.total_bounds(dense)
    x = np.linspace(x0 - (x1 - x0), x1, count)
    return np.r_[dense, shapely.linestrings(np.c_[x, x + x1 - x0], np.tile([y0, y1], (count, 1)))]


def standing_still(vertices: int) -> np.ndarray:
    return _line(*np.random.default_rng(5).normal(0, 3, (2, vertices)))


def standing_still_rounded(vertices: int) -> np.ndarray:
    return shapely.transform(standing_still(vertices), lambda xy: xy.round(1))


def star(count: int) -> np.ndarray:
    """Spokes of 20 vertices that leave one point. This and the next three take a number of features."""
    angle, radius = 2 * np.pi * np.arange(count)[:, None] / count, np.arange(20.0)
    return shapely.linestrings(radius * np.cos(angle), radius * np.sin(angle))


def concentric(count: int) -> np.ndarray:
    angle, radius = np.linspace(0, 2 * np.pi, 65), 100.0 + np.arange(count)[:, None]
    return shapely.linestrings(radius * np.cos(angle), radius * np.sin(angle % (2 * np.pi)))


def collinear(count: int) -> np.ndarray:
    x = np.sort(np.random.default_rng(8).uniform(0, 1000, (count, 7)))
    return shapely.linestrings(x, 0 * x)


def buffers(count: int) -> np.ndarray:
    return shapely.buffer(shapely.points(np.random.default_rng(9).uniform(0, 1000, (count, 2))), 400, quad_segs=16)


PILED = {star: 6000, concentric: 3000, collinear: 1500, buffers: 10_000}
WORST = [straight, nearly_straight, spiral, zigzag, many_holes, tiny_polygons, copies, long_across_dense]
WORST += [standing_still, standing_still_rounded]
