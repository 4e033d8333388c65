"""One run of the command: where it reads and writes, and by which route."""

from __future__ import annotations

import logging
import shutil
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from ..errors import MdlError, OptionError
from ..files import formats, reading
from ..files.reading import Selection
from ..files.target import Target
from ..verbs import GENERALIZE, for_generalize
from . import conversions, partitioned
from .arguments import RASTER, STDIN, STDOUT, library_options, selecting_arguments
from .head_start import compiling_ahead
from .simplifier import Simplifier
from .totals import Totals

#: Below this, a run is over before a bar could be read.
_LONG_RUN_BYTES = 5_000_000
#: The creation options that leave the geometry of tiles alone.
_OF_TILES = {"NAME", "DESCRIPTION", "TYPE"}


def _check_for_web(target: Target, arguments: Namespace) -> None:
    if target.zooms is not None and target.driver not in formats.TILES:
        raise OptionError(f"--zooms is for PMTiles and MBTiles, and {target.driver} has no zooms")
    if target.max_size and target.driver not in (formats.GEOJSON, formats.TOPOJSON):
        raise OptionError(f"--max-size is for GeoJSON and TopoJSON, not for {target.driver}")
    if target.max_size and target.append:
        raise OptionError("--max-size is for a whole file, so it cannot take -append")
    what = "--max-size" if target.max_size else target.driver
    if target.is_web_document and (target.layer_options or target.dataset_options):
        raise OptionError(f"{what} takes no -lco or -dsco: give --precision to round, and -t_srs for lon/lat")
    if target.driver in formats.TILES:
        if arguments.report or target.layer_options or target.dataset_options.keys() - _OF_TILES:
            raise OptionError(f"tiles take no --report or -lco, and of -dsco only {', '.join(sorted(_OF_TILES))}")
        if arguments.t_srs:
            raise OptionError("tiles are always in Web Mercator: for a source without a CRS give -a_srs, not -t_srs")


def _target(arguments: Namespace, scratch: Path) -> Target:
    path, given = Path(arguments.dst), arguments.format
    if arguments.dst in STDOUT:
        given = formats.choose_driver(given or formats.GEOJSON, path)
        # Without a suffix, some drivers make a folder.
        path = scratch / f"stdout{next(iter(formats.extensions(given)), '')}"
    elif reading.is_remote(arguments.dst):
        raise MdlError(f"the target must be a local file, so that it can be replaced safely, not {arguments.dst}")
    target = Target(
        path,
        formats.choose_driver(given, path),
        overwrite=arguments.overwrite,
        update=arguments.update,
        append=arguments.append,
        layer_name=arguments.nln,
        layer_options=dict(arguments.lco),
        dataset_options=dict(arguments.dsco),
        preserve_fid=arguments.preserve_fid,
        crs_chosen=bool(arguments.t_srs or arguments.a_srs),
        max_size=arguments.max_size or 0,
        zooms=arguments.zooms,
    )
    _check_for_web(target, arguments)
    if arguments.dst in STDOUT and target.driver in (formats.SHAPEFILE, "OpenFileGDB", formats.MAPINFO):
        raise OptionError(f"{target.driver} is several files, so it cannot go to stdout")
    return target


def _route(arguments: Namespace, name: str, is_raster: bool, simplifier: Simplifier) -> list[Path]:
    target, path = simplifier.target, Path(name)
    selection = Selection(
        arguments.layers,
        selecting_arguments(arguments),
        [f"{option}={value}" for option, value in arguments.oo],
        sql_ids=target.preserve_fid or (target.is_database and not target.is_zip),
        # GeoJSON targets get the ids with the rest of each feature's text.
        geojson_ids=target.format.ids and not target.driver.startswith((formats.GEOJSON, formats.TOPOJSON)),
    )
    tracing = {option: getattr(arguments, option) for option in RASTER if getattr(arguments, option) is not None}
    if is_raster:
        from . import rasters

        tracing |= {"bounds": [float(side) for side in arguments.spat[-1]]} if arguments.spat else {}
        return rasters.raster_to_layers(name, selection, tracing, simplifier)
    if tracing:
        raise OptionError(f"--{next(iter(tracing))} is for a raster, and {arguments.src} is not one")
    if arguments.generalize and target.driver in formats.TILES:  # They are generalized anyway, but with lines.
        simplifier.given = {"model": GENERALIZE["model"], **simplifier.given}
    elif arguments.generalize:
        simplifier.given, simplifier.rows = for_generalize(simplifier.given), True
    creation = target.layer_options or target.dataset_options
    as_it_stands = not (selection.arguments or selection.open_options or creation or target.extends)
    kind, whole = formats.source_format(path), as_it_stands and not (selection.layers or target.preserve_fid)
    if target.driver == kind == formats.GPX:
        if not as_it_stands or target.layer_name or set(selection.layers) - {"tracks"}:
            raise OptionError("GPX to GPX only drops points: it takes no layer, filter or option of GDAL's")
        if arguments.generalize:
            raise OptionError("GPX to GPX only drops points, and --generalize would move them")
        return conversions.gpx_to_gpx(path, arguments.src, simplifier)
    if target.driver in formats.KML and kind == formats.LIBKML and whole and not target.layer_name:
        return conversions.kml_to_kml(path, arguments.src, simplifier)
    if kind == formats.TOPOJSON and target.is_web_document and as_it_stands and not target.preserve_fid:
        return conversions.topojson_to_document(path, arguments.src, selection.layers, simplifier)
    if kind == formats.GEOJSON and target.driver in (kind, formats.TOPOJSON) and whole:
        written = conversions.geojson_to_geojson(path, arguments.src, simplifier)
        if written is not None:
            return written
    return conversions.layers_to_layers(name, selection, simplifier)


def convert(arguments: Namespace) -> Totals:
    if files := partitioned.files_of(Path(arguments.src)):
        if arguments.max_size or arguments.zooms is not None:
            raise OptionError("a folder of GeoParquet files stays one, so it takes no --max-size or --zooms")
        return partitioned.convert_dataset(arguments, files)
    if arguments.scheduler:
        raise OptionError(f"--scheduler is for a folder of GeoParquet files, and {arguments.src} is not one")
    with tempfile.TemporaryDirectory() as folder:
        scratch, name = Path(folder), arguments.src
        target = _target(arguments, scratch)
        target.check()
        given = library_options(arguments)
        for other in [*given.get("barriers", ()), *([given["mask"]] if "mask" in given else [])]:
            if target.is_part_of(Path(other)) and not (target.is_database and target.layer_name):
                raise MdlError(f"{target.path} holds the barriers or the mask: write to another file")
        if name in STDIN:
            name = str(scratch / "stdin")
            with open(name, "wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        size, is_raster = formats.file_size(Path(name)), reading.is_raster(name)
        long_run = size > _LONG_RUN_BYTES or is_raster
        given["progress"] = not arguments.quiet and (arguments.progress or (sys.stderr.isatty() and long_run))
        simplifier = Simplifier(given, target)
        model = given.get("model", GENERALIZE["model"] if arguments.generalize or is_raster else None)
        try:
            with compiling_ahead(model):
                written = _route(arguments, name, is_raster, simplifier)
        except MdlError as error:
            # The scratch folder's name means nothing to the user.
            raise type(error)(str(error).replace(str(scratch / "std"), "std")) from error
        summary = simplifier.totals
        if reason := summary.why_nothing():
            logging.getLogger("mdl_gis").warning(f"nothing to simplify: {reason}")
        summary.bytes_before, summary.bytes_after = size, sum(map(formats.file_size, written))
        if arguments.dst in STDOUT:
            with target.path.open("rb") as result:
                shutil.copyfileobj(result, sys.stdout.buffer)
            sys.stdout.flush()
    return summary
