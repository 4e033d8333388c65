"""Run the command, and turn whatever happens into a few lines on stderr and an exit status."""

from __future__ import annotations

import json
import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import MdlError, OptionError
from ..files.limits import too_deep
from .arguments import PROGRAM, STDOUT, parse

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def _say(message: object) -> None:
    print(f"{PROGRAM}: {' '.join(str(message).split())}", file=sys.stderr)


class _Notes(logging.Handler):
    """Prints each warning once, and keeps them for `--json`."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self.lines:
            self.lines.append(line)
            _say(line)


@contextmanager
def _collecting_notes() -> Iterator[list[str]]:
    log, notes = logging.getLogger("mdl_gis"), _Notes()
    log.addHandler(notes)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log.warning(str(message))  # type: ignore[assignment]
            yield notes.lines
    finally:
        log.removeHandler(notes)


@contextmanager
def _terminating_cleanly() -> Iterator[None]:
    """Let SIGTERM unwind as Ctrl-C does, which removes the unfinished file."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(argv: Sequence[str]) -> None:
    arguments = parse(argv)
    # Not at the top: --help and a mistyped flag should not wait for GDAL.
    from .convert import convert

    if arguments.report is not None:
        from . import reporting

        report = reporting.place_of(
            arguments.report, arguments.dst, arguments.overwrite or arguments.update or arguments.append
        )
    with _collecting_notes() as notes:
        summary = convert(arguments)
    if arguments.report is not None:
        reporting.write(report, argv, summary, notes)
    if arguments.json:
        stream = sys.stderr if arguments.dst in STDOUT else sys.stdout
        print(json.dumps({**summary.as_dict(), "notes": notes}, default=str), file=stream)
    elif not arguments.quiet:
        print(*summary.lines(), sep="\n", file=sys.stderr)


def status_of(argv: Sequence[str]) -> int:
    try:
        with _terminating_cleanly():
            _run(argv)
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except KeyboardInterrupt:
        _say("interrupted")
        return INTERRUPTED
    except MdlError as error:
        _say(f"error: {error}")
        return MISUSED if isinstance(error, OptionError) else FAILED
    except RecursionError:
        _say(f"error: {too_deep('the source')}")
        return FAILED
    except MemoryError:
        _say("error: out of memory: take a part of the source with -where or -spat")
        return FAILED
    except OSError as error:
        _say(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        return FAILED
    return 0
