"""The command line: ogr2ogr's flags, and one flag for each of the library's options."""

from __future__ import annotations

import argparse
import difflib
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..errors import OptionError
from ..options import PER_FEATURE, SPECS
from ..values import byte_count, zoom_range

PROGRAM = "mdl-simplify"
STDIN, STDOUT = ("-", "/vsistdin/"), ("-", "/vsistdout/", "/dev/stdout")
#: The flags that choose and reproject, which GDAL gets as they were typed.
SELECTING = {
    "-where": ("CONDITION", "Only the features that meet this SQL condition."),
    "-sql": ("STATEMENT", "The result of this query, in place of the layers."),
    "-select": ("FIELDS", "Only these fields, with commas between them."),
    "-spat": (("XMIN", "YMIN", "XMAX", "YMAX"), "Only the features that reach into this box, in the source's CRS."),
    "-s_srs": ("CRS", "The source's CRS, for -t_srs."),
    "-t_srs": ("CRS", "Reproject to this CRS, then simplify."),
    "-a_srs": ("CRS", "Label the output with this CRS, without reprojecting."),
    "-nlt": ("TYPE", "The geometry type, such as MULTIPOLYGON or PROMOTE_TO_MULTI. May be repeated."),
}
RASTER = ("band", "sieve", "connectivity", "nodata", "threshold")

_OGR2OGR_ONLY = """
    -addfields -a_coord_epoch -clipdst -clipdstlayer -clipdstsql -clipdstwhere -clipsrc -clipsrclayer -clipsrcsql
    -clipsrcwhere --config -ct -ct_opt -datelineoffset -dateTimeTo --debug -dialect -dim -doo -ds_transaction
    -emptyStrAsNull -explodecollections -fid -fieldmap -fieldTypeToString -forceNullable --formats -gcp -geomfield -gt
    -if -limit -makevalid -mapFieldType -maxsubfields -mo -mRes -nomd -noNativeData -order -relaxedFieldNameMatch
    -resolveDomains -s_coord_epoch -segmentize -skip -skipfailures -skipinvalid -spat_srs -splitlistfields
    -t_coord_epoch -tps -unsetCoordPrecision -unsetDefault -unsetFid -unsetFieldWidth -upsert -wrapdateline -xyRes
    -zfield -zRes
"""
_EXAMPLES = f"""examples:
  {PROGRAM} out.gpkg in.shp                     no tolerance needed
  {PROGRAM} out.gpkg in.gpkg roads --keep 10%   one layer, a tenth of its vertices
  {PROGRAM} out.shp in.shp -t_srs EPSG:32632 --tolerance 5m
  {PROGRAM} cover.gpkg cover.tif --sieve 4      a classified raster to polygons
  {PROGRAM} web.topojson in.shp --max-size 100kB
  {PROGRAM} web.pmtiles in.shp --zooms 0-8
  {PROGRAM} short.gpx ride.gpx                  fewer points, all else as it was; KML too
  {PROGRAM} - - < in.geojson > out.geojson
"""
_DISTANCE = re.compile(r"[-+]?\d*[.,]?\d+(?:\.|[eE][-+]?\d+)?\s*[a-zA-Z]*")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        #: How many values each flag takes.
        self.arity: dict[str, int] = {}

    def flag(self, group: Any, *names: str, **settings: Any) -> None:
        action = group.add_argument(*names, **settings)
        self.arity.update(dict.fromkeys(action.option_strings, 1 if action.nargs is None else action.nargs))

    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message} (see {PROGRAM} --help)")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.upper(), value


def _add_ogr2ogr_flags(parser: _Parser) -> None:
    group = parser.add_argument_group("as in ogr2ogr")
    parser.flag(group, "-f", "-of", dest="format", help="The target's format. By default its suffix says.")
    for name, text in {
        "-overwrite": "Replace the layer if it exists. A GeoPackage keeps its other layers.",
        "-update": "Add a layer to an existing file.",
        "-append": "Add the features to an existing layer.",
        "-preserve_fid": "Use the source's feature ids, even where they only count its rows.",
    }.items():
        parser.flag(group, name, action="store_true", help=text)
    parser.flag(group, "-nln", metavar="NAME", help="The new layer's name.")
    for name, (value, text) in SELECTING.items():
        count = 1 if isinstance(value, str) else len(value)
        parser.flag(group, name, action="append", default=[], nargs=count, metavar=value, help=text)
    for name, what in {"-lco": "layer creation", "-dsco": "dataset creation", "-oo": "source open"}.items():
        settings = {"action": "append", "default": [], "type": _setting, "metavar": "NAME=VALUE"}
        parser.flag(group, name, **settings, help=f"A {what} option of GDAL's. May be repeated.")
    parser.flag(group, "-progress", "--progress", action="store_true", help="Show a bar, even off a terminal.")
    parser.flag(group, "-q", "--quiet", action="store_true", help="No bar and no summary.")


def _add_library_options(parser: _Parser) -> None:
    group = parser.add_argument_group("simplifying (none is required)")
    parser.flag(group, "--generalize", action="store_true", help="Make a finished map. Features may merge or go.")
    for spec in SPECS.values():
        names = [f"--{spec.name.replace('_', '-')}"]
        if spec.name == "tolerance":
            names.append("-simplify")
        settings: dict[str, Any] = {"dest": spec.name, "help": spec.help.replace("%", "%%")}
        if spec.name == "progress":
            continue
        if isinstance(spec.default, bool):
            settings["action"] = argparse.BooleanOptionalAction
        elif spec.name == "barriers":
            settings.update(action="append", metavar="FILE")
        elif spec.choices:
            settings["metavar"] = "|".join(spec.choices)
        else:
            value = {"mask": "FILE|FIELD", "by": "FIELD", "classes": "FIELD"}.get(spec.name)
            settings["metavar"] = value or ("VALUE|FIELD" if spec.name in PER_FEATURE else "VALUE")
        parser.flag(group, *names, **settings)


def _build() -> _Parser:
    parser = _Parser(
        prog=PROGRAM,
        usage="%(prog)s [options] DST SRC [LAYER ...]",
        description="Simplify lines and polygons with no tolerance to guess and no broken topology.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("dst", metavar="DST", help="The file to write, or - for GeoJSON on stdout.")
    parser.add_argument("src", metavar="SRC", help="A vector file, a classified raster, or - for stdin.")
    parser.add_argument("layers", metavar="LAYER", nargs="*", default=[], help="The layers to take. All by default.")
    _add_library_options(parser)
    _add_ogr2ogr_flags(parser)
    group = parser.add_argument_group("for a raster (--model auto is its default, with free junctions)")
    parser.flag(group, "--band", type=int, help="The band with the classes, if there are several.")
    parser.flag(group, "--sieve", type=int, metavar="PIXELS", help="--min-area in pixels.")
    parser.flag(group, "--connectivity", type=int, choices=(4, 8), help="8 joins pixels that touch at a corner.")
    parser.flag(group, "--nodata", type=float, metavar="VALUE", help="A further value to leave out.")
    parser.flag(group, "--threshold", metavar="VALUE[,VALUE]", help="Trace a continuous raster at these values.")
    group = parser.add_argument_group("for the web")
    parser.flag(group, "--max-size", metavar="SIZE", help="The best GeoJSON or TopoJSON that fits, such as 100kB.")
    parser.flag(group, "--zooms", metavar="FIRST-LAST", help="For PMTiles and MBTiles. By default the data says.")
    group = parser.add_argument_group("for a folder of GeoParquet files, which Dask works on in parts")
    parser.flag(group, "--scheduler", metavar="ADDRESS", help="A Dask cluster, in place of local processes.")
    group = parser.add_argument_group("reporting")
    parser.flag(group, "--json", action="store_true", help="Print the summary as JSON on stdout.")
    parser.flag(group, "--report", metavar="FILE.html", help="Write a page that shows what changed, and why.")
    parser.flag(group, "--version", action="version", version=f"{PROGRAM} {__version__}")
    parser.flag(group, "-h", "--help", action="help", help="Show this text.")
    return parser


def _refuse(flag: str, parser: _Parser) -> NoReturn:
    if flag.lower() in _OGR2OGR_ONLY.lower().split():
        raise OptionError(f"ogr2ogr's {flag} is not supported: run ogr2ogr for that step first")
    close = difflib.get_close_matches(flag, parser.arity, 1)
    parser.error(f"unknown flag {flag}" + (f": did you mean {close[0]}?" if close else ""))


def _spelled_out(argv: Sequence[str], parser: _Parser) -> list[str]:
    """The flags with their values, then the names. Left alone, argparse would read -fid as -f id."""
    flags: list[str] = []
    names: list[str] = []
    words = list(argv)
    while words:
        word = words.pop(0)
        flag, equals, _ = word.partition("=")
        if word == "--":
            names, words = names + words, []
        elif word == "-" or not word.startswith("-"):
            names.append(word)
        elif flag not in parser.arity:
            _refuse(flag, parser)
        # A -simplify whose number was dropped asks for the default.
        elif word != "-simplify" or (words and _DISTANCE.fullmatch(words[0])):
            count = 0 if equals else parser.arity[flag]
            values, words = words[:count], words[count:]
            # argparse takes -1e5 or "-depth>5" for a flag, unless it follows = or a space.
            if count == len(values) == 1 and values[0].startswith("-") and values[0] not in parser.arity:
                flags.append(f"{word}={values[0]}")
            else:
                flags += [word, *(f" {value}" if count > 1 else value for value in values)]
    return [*flags, "--", *names] if names else flags


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _build()
    arguments = parser.parse_args(_spelled_out(argv, parser))
    if arguments.overwrite and arguments.append:
        parser.error("give -overwrite or -append, not both")
    for name, value in library_options(arguments).items():
        if name not in (*PER_FEATURE, "barriers"):
            SPECS[name].parse(name, value)
    for name, read in ("max_size", byte_count), ("zooms", zoom_range):
        if (text := getattr(arguments, name)) is not None:
            setattr(arguments, name, read(f"--{name.replace('_', '-')}", text))
    return arguments


def library_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The library's options that were given, as they were typed."""
    given = {name: getattr(arguments, name) for name in SPECS if name != "progress"}
    return {name: value for name, value in given.items() if value is not None}


def selecting_arguments(arguments: argparse.Namespace) -> list[str]:
    words = []
    for flag in SELECTING:
        for values in getattr(arguments, flag[1:]):
            # GDAL, too, takes text that starts with a dash for a flag. It reads numbers rightly.
            space = " " if flag != "-spat" and values[0].startswith("-") else ""
            words += [flag, *(space + value.strip() for value in values)]
    return words
