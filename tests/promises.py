"""Checks of the promises that use GEOS alone."""

import importlib.util

import numpy as np
import shapely
from maps import SHARED, vertices


def paths(geometry):
    if geometry is None or geometry.is_empty:
        return []
    if hasattr(geometry, "geoms"):
        return [path for part in geometry.geoms for path in paths(part)]
    return [geometry.exterior, *geometry.interiors] if geometry.geom_type == "Polygon" else [geometry]


def all_paths(layer):
    return np.array([path for geometry in layer for path in paths(geometry)], object)


def shared_audit():
    """The independent audit, or None where the shared folder is absent."""
    file = SHARED / "tools" / "audit.py"
    if not file.exists():
        return None
    spec = importlib.util.spec_from_file_location("audit", file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.audit


def assert_same_relations(before, after):
    """Every pair of features, and every pair of their lines and rings, meets as it did."""
    for old, new in (before, after), (all_paths(before), all_paths(after)):
        sound = shapely.is_valid(old)
        old, new = old[sound], new[sound]
        assert shapely.is_valid(new).all()
        pairs = np.concatenate([shapely.STRtree(layer).query(layer) for layer in (old, new)], axis=1)
        a, b = np.unique(np.sort(pairs, axis=0), axis=1)
        was, now = shapely.relate(old[a], old[b]), shapely.relate(new[a], new[b])
        assert (was == now).all(), [(i, j, x, y) for i, j, x, y in zip(a, b, was, now) if x != y]


def assert_promises(before, after, *, moved=False, ends=True):
    """`moved`: vertices may have left their places. `ends`: those of lines and rings may not have."""
    before, after = np.array(before, object), np.array(after, object)
    for test in shapely.get_type_id, shapely.has_z, shapely.has_m, shapely.get_num_geometries, shapely.is_empty:
        assert (test(before) == test(after)).all()
    old, new = all_paths(before), all_paths(after)
    assert len(old) == len(new)
    rings = shapely.is_ring(old)
    assert (shapely.is_ccw(old) == shapely.is_ccw(new))[rings].all()
    assert (shapely.is_simple(old) == shapely.is_simple(new)).all()
    if ends:
        for one, other in zip(old, new):
            assert (one.coords[0], one.coords[-1]) == (other.coords[0], other.coords[-1])
    if not moved:
        assert vertices(after) <= vertices(before)
    assert_same_relations(before, after)


def sliver_area(layer):
    """The area of the holes in the polygons' union, and of their overlaps."""
    union = shapely.union_all(layer)
    filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(union))))
    return filled.area - union.area + shapely.area(layer).sum() - union.area


def hausdorff(before, after):
    """For each feature, the largest distance between its lines and their results, from dense samples."""
    pairs = [(all_paths([old]), all_paths([new])) for old, new in zip(before, after)]
    return np.array([shapely.hausdorff_distance(old, new, densify=0.1).max(initial=0) for old, new in pairs])
