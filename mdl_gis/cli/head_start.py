"""On a first run, a second process compiles the models while this one compiles the rest. They meet in the cache."""

from __future__ import annotations

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..runtime import compiler, imports


def _compile_models(model: str) -> None:
    """Run them on one small ring, with every other loop left as plain Python."""
    compiler.only_in = "mdl_gis.models"
    import shapely

    from ..api import generalize

    generalize(shapely.Point(0, 0).buffer(1), model=model)


@contextmanager
def compiling_ahead(model: str | None) -> Iterator[None]:
    """Does nothing until this process finds that it has to compile."""
    helpers: list[subprocess.Popen[bytes]] = []

    def watch(record: logging.LogRecord) -> bool:
        if record.msg is compiler.COMPILING and imports.in_own_process and model not in (None, "line"):
            with suppress(OSError):  # It only saves time.
                nowhere = subprocess.DEVNULL
                command = [sys.executable, "-Pm", __name__, str(model)]
                helpers.append(subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere))
        return True

    log = logging.getLogger("mdl_gis")
    log.addFilter(watch)
    try:
        yield
    finally:
        log.removeFilter(watch)
        for helper in helpers:
            helper.kill()
            helper.wait()


if __name__ == "__main__":
    _compile_models(sys.argv[1])
