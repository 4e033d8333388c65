# Made by docs/reference.py, for editors and type checkers.
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from .errors import BudgetWarning as BudgetWarning
from .errors import Cancelled as Cancelled
from .errors import GeometryError as GeometryError
from .errors import MdlError as MdlError
from .errors import OptionError as OptionError
from .explanation import Explanation
from .search.signal import Segmentation

__version__: str

def simplify(
    geometry: Any,
    *,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'line',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = True,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> Any:
    """Keep the vertices that give the shortest description, without changing what touches or crosses what.

    With no option it removes noise and pixel steps. For more, give one of `keep`, `tolerance` and `map_scale`.

    Parameters
    ----------
    geometry
        A Shapely geometry, a sequence of them, a GeoSeries or a GeoDataFrame. It is never changed.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    One geometry for one, an array of the same shape for a sequence, a GeoSeries or GeoDataFrame for one of those.

    Raises
    ------
    GeometryError
        If a feature is not a geometry, or has an X or Y that is not finite.
    OptionError
        If an option is unknown, out of range, or in conflict with another.

    Examples
    --------
    >>> import shapely
    >>> stairs = shapely.LineString([((step + 1) // 2, step // 2) for step in range(41)])
    >>> simplify(stairs).wkt
    'LINESTRING (0 0, 20 20)'
    """

def simplify_layers(
    layers: Sequence[Any] | Mapping[Any, Any],
    *,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'line',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = True,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> Any:
    """Simplify several layers with one topology, so that borders which they share stay shared.

    An option with one value for each feature names a column of every layer, or runs through the layers in order.

    Parameters
    ----------
    layers
        A list or a dict of anything that `simplify` takes, all in one CRS.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    A list or a dict, as it was given.
    """

def simplify_features(
    features: Any,
    *,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'line',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = True,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> list[Any]:
    """Simplify features with one shared topology.

    An option that takes one value for each feature may name a property.

    Parameters
    ----------
    features
        An open Fiona collection, which supplies the CRS; a FeatureCollection; or any iterable of Fiona features,
        GeoJSON-like dicts or objects with `__geo_interface__`.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    list
        The features in the same order, with their ids and properties, ready for `writerecords`. Fiona's features
        come back as Fiona's, and all others as dicts.

    Examples
    --------
    >>> line = {"type": "LineString", "coordinates": [[x, 0] for x in range(100)]}
    >>> simplify_features([{"type": "Feature", "properties": {}, "geometry": line}])[0]["geometry"]["coordinates"]
    [[0.0, 0.0], [99.0, 0.0]]
    """

def generalize(
    layer: Any,
    *,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    classes: Any = None,
    keep_features: bool = True,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'auto',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = False,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> Any:
    """Make a finished map: join borders, remove what is too small, give each shape its model, and simplify.

    Give `map_scale`, which also sets `min_area`, `min_width` and `snap`. For land cover, name its `classes` too.

    Parameters
    ----------
    layer
        Anything that `simplify` takes, or a dict or list of such layers, which then keep their sides of one another.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    classes
        To generalize: the field by which small patches merge.
    keep_features
        To generalize: each feature keeps its largest part.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    The form that was given, without the rows that merged or went. A merged row has the attributes and the index of
    its largest member of the winning class.

    Examples
    --------
    >>> import shapely
    >>> generalize([shapely.box(0, 0, 9, 9), shapely.box(20, 0, 21, 1)], min_area=2, keep_features=False).size
    1
    """

def explain(
    geometry: Any,
    *,
    generalize: bool = False,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    classes: Any = None,
    keep_features: bool = True,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'line',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = True,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> Explanation:
    """Simplify, and say what was done and why.

    Parameters
    ----------
    geometry
        Anything that `simplify` takes.
    generalize
        Explain `generalize`, with its defaults, in place of `simplify`.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    classes
        To generalize: the field by which small patches merge.
    keep_features
        To generalize: each feature keeps its largest part.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    Explanation
        It has the result as `geometry`, a `summary`, the tables `features` and `segments`, and `plot()`.
    """

def vectorize(
    raster: Any,
    *,
    band: int | None = None,
    transform: Any = None,
    bounds: Sequence[float] | None = None,
    nodata: float | None = None,
    sieve: int | None = None,
    connectivity: int = 4,
    threshold: float | Sequence[float] | None = None,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'auto',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = False,
    fix_nodes: bool = False,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> Any:
    """Turn a classified raster into polygons that are simplified on its own grid.

    Parameters
    ----------
    raster
        A path, an open rasterio dataset, an xarray object, or an array, which may be masked. In a picture, each colour
        is a class.
    band
        Which band, from 1. Needed only if there are several.
    transform
        An array's affine transform, in rasterio's order. Without it, coordinates are columns and rows.
    bounds
        Read only the pixels that reach into this box: the least X and Y, and the greatest.
    nodata
        A value to leave out, besides NaN and what the raster itself masks.
    sieve
        `min_area` in pixels.
    connectivity
        4, or 8 to make one feature of pixels that touch at a corner.
    threshold
        Trace a continuous raster between its pixels: where it reaches this value, or from each of several to the next.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    GeoDataFrame
        One row for each patch, with its class in `value`, and `color` and `label` if the raster has them.
        `attrs["classes"]` has each class's area against its pixel count.

    Examples
    --------
    >>> import numpy as np
    >>> rows, columns = np.indices((40, 40))
    >>> vectorize(rows > columns / 2 + 10)["value"].tolist()
    [0, 1]
    """

def to_topojson(
    layer: Any,
    *,
    max_size: int | str | None = None,
    crs: Any = None,
    method: Literal['optimal', 'split'] = 'optimal',
    correlation: float | str | None = None,
    resolution: float | str | None = None,
    keep: float | str | None = None,
    tolerance: Any = None,
    map_scale: float | str | None = None,
    max_deviation: Any = None,
    max_vertices: int | str | None = None,
    snap: float | str | None = None,
    min_area: float | str | None = None,
    min_width: float | str | None = None,
    model: Literal['line', 'square', 'arc', 'smooth', 'auto'] = 'line',
    fit: bool | None = None,
    use_z: bool = False,
    use_m: bool = False,
    precision: float | str | None = None,
    topology: Literal['layer', 'feature', 'none'] = 'layer',
    by: Any = None,
    barriers: Any = None,
    mask: Any = None,
    fix_ring_starts: bool = True,
    fix_nodes: bool = True,
    fix_boundary: bool = False,
    threads: int | str | None = None,
    progress: bool | Callable[[float], Any] = False,
) -> dict[str, Any]:
    """Simplify a layer, and give it as TopoJSON in lon/lat.

    Parameters
    ----------
    layer
        Anything that `simplify` takes, which becomes the object "layer". A dict of those gives an object for each.
    max_size
        Make the best map that fits in this many bytes, such as "100kB", when written as UTF-8 without spaces.
    crs
        The coordinate reference system, if the input has none. Lon/lat is judged on the ground.
    method
        Search for the shortest description, or split as Pan and Förstner do.
    correlation
        For the split method: how alike neighbours' noise is, 0 to 1 or auto.
    resolution
        The source's pixel size, such as 30m. 0 keeps all steps.
    keep
        The vertices to keep: a share such as 10%, or a count.
    tolerance
        Keep the fewest vertices within this distance, such as 5m, or a field's.
    map_scale
        Drop what a map at this scale cannot show, such as 1:50k.
    max_deviation
        Never move a line farther than this, such as 2m.
    max_vertices
        At most this many vertices for each feature.
    snap
        Join borders within this length. 0 joins nothing.
    min_area
        Remove parts and holes under this area, such as 5ha or 9px.
    min_width
        Cut off inlets and spurs that are narrower than this.
    model
        Draw straight lines, right angles, circles, curves, or whichever suits each shape.
    fit
        Move the vertices that stay to where the line fits best, keeping areas.
    use_z
        Also keep the vertices that the height profile needs.
    use_m
        Also keep the vertices that the measure profile needs.
    precision
        Round to a grid of this size without breaking the topology.
    topology
        What may not be crossed: the layer, the feature itself, or nothing.
    by
        A field or labels. Only features of one group keep clear of each other.
    barriers
        Other features, such as towns. No line is moved across them.
    mask
        Work only inside these polygons, or on the features marked true.
    fix_ring_starts
        Keep each ring's first vertex.
    fix_nodes
        Keep junctions where they are. Otherwise they move with the fit.
    fix_boundary
        Leave the layer's outer boundary as it is.
    threads
        How many threads to use. All cores by default.
    progress
        True for a bar, or a callback given 0 to 1 that cancels with False.

    Returns
    -------
    dict
        The topology, ready for Altair, Folium or `json.dump`.

    Examples
    --------
    >>> import shapely
    >>> len(to_topojson([shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1)])["arcs"])
    3
    """

def segment_signal(
    values: Any,
    *,
    precision: float | None = None,
) -> Segmentation:
    """Describe a series as constant levels with noise, in the fewest bits.

    Each interval costs a level and a boundary (equation 2), and its residuals at its own scale (equation 3), so
    exact and coarse models compete for every stretch.

    Parameters
    ----------
    values : array_like
        Evenly spaced, finite samples.
    precision : float, optional
        The step to which they are rounded. By default the last decimal that they use.

    Examples
    --------
    >>> segment_signal([5] * 20 + [90] * 30).intervals.tolist()
    [[0, 20], [20, 50]]
    """
