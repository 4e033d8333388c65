"""A partitioned GeoParquet dataset, through Dask: a folder of files in, a folder of the same files out."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import MdlError, OptionError
from ..files import formats, parquet
from ..files.target import hidden_folder
from ..geometry.paths import flatten
from ..geometry.wkb import Wkb
from ..options import same_crs
from ..runtime.workers import Workers
from ..verbs import for_generalize
from .arguments import RASTER, library_options, selecting_arguments
from .simplifier import columns_of, with_files_read
from .totals import Totals


def files_of(source: Path) -> list[Path]:
    """The dataset's files, or none if `source` is not one. Names that start with _ or . are its tools' own."""
    found = (
        (file.relative_to(source) for file in source.rglob("*.parquet") if file.is_file()) if source.is_dir() else ()
    )
    return sorted(file for file in found if not any(part[0] in "_." for part in file.parts))


def _vertices(wkb: Wkb) -> int:
    return len(flatten(wkb, len(wkb), Workers(1)).paths.xy)


def _read(file: Path, crs: Any, named: dict[str, str]) -> tuple[Any, ...]:
    from ..dask.partitions import pack

    layer = parquet.read(file)
    if layer.wkb is None:
        raise MdlError(f"{file} has no geometry")
    same_crs(crs, layer.crs, str(file))
    columns = columns_of([layer], named)
    if lacking := set(named.values()) - set(columns):
        raise OptionError(f"{file} has no field {min(lacking)!r}")
    return pack(layer.wkb, str(file), {name: columns[column] for name, column in named.items()})


def _write(wkb: Wkb, task: tuple[Path, Path, str]) -> tuple[int, int, int]:
    """Attributes never travel: they are read again here. Returns the features, and the vertices before and after."""
    source, target, compression = task
    layer = parquet.read(source)
    target.parent.mkdir(parents=True, exist_ok=True)
    parquet.write(parquet.with_fresh_boxes(replace(layer, wkb=wkb)), target, False, compression)
    return len(wkb), _vertices(layer.wkb or wkb), _vertices(wkb)


def _check(arguments: Namespace, target: Path) -> None:
    others = ["layers", "oo", "dsco", "nln", "update", "append", "preserve_fid", "report", *RASTER]
    unused = any(getattr(arguments, name) for name in others) or selecting_arguments(arguments)
    if unused or set(dict(arguments.lco)) - {"COMPRESSION"}:
        raise OptionError("a partitioned dataset takes only the simplifying options and -lco COMPRESSION")
    if (arguments.format or target.suffix) and formats.choose_driver(arguments.format, target) != formats.PARQUET:
        raise OptionError("a partitioned dataset can only be written as a folder of GeoParquet files")
    if target.exists():
        raise MdlError(f"{target} exists. A partitioned dataset needs a new folder, and the target comes first")
    if not target.parent.is_dir():
        raise MdlError(f"cannot write {target}: there is no folder {target.parent}")


def convert_dataset(arguments: Namespace, files: list[Path]) -> Totals:
    source, target = Path(arguments.src).resolve(), Path(arguments.dst).resolve()
    _check(arguments, target)
    try:
        import distributed
        from dask import delayed

        from ..dask import graph
    except ImportError as error:
        raise MdlError("a partitioned dataset needs Dask, which the 'dask' extra installs") from error

    first, given = parquet.read(source / files[0]), library_options(arguments)
    given = for_generalize({"fix_ring_starts": True, **given}) if arguments.generalize else given
    columns = {name: column[:0] for name, column in columns_of([first], given).items()}
    job = graph.job_of(with_files_read({"crs": first.crs, **given}, first.crs, columns), columns, len(files))
    packs, samples = zip(*(delayed(_read, nout=2)(source / file, first.crs, job.columns) for file in files))
    compression = dict(arguments.lco).get("COMPRESSION", "snappy")
    del first
    # Processes, because only their workers spill to disk.
    local = {} if arguments.scheduler else {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        hidden_folder(target.parent) as folder,
        distributed.Client(arguments.scheduler, **local) as client,
    ):
        staged = folder / "new"
        tasks = [(source / file, staged / file, compression) for file in files]
        running = client.compute(graph.simplified(packs, samples, job, _write, tasks))
        if arguments.progress and not arguments.quiet:
            distributed.progress(running)
        totals = np.sum(client.gather(running), axis=0).tolist()
        staged.rename(target)
    before, after = (sum((root / file).stat().st_size for file in files) for root in (source, target))
    counts = dict(zip(("features", "vertices_before", "vertices_after"), totals))
    return Totals(bytes_before=before, bytes_after=after, counts=counts)
