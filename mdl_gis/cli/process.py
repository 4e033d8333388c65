"""The ways into the command: within a program, or as a process of its own, which can take short cuts."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ..runtime import imports


def main(argv: Sequence[str] | None = None) -> int:
    """Run `mdl-simplify` with these arguments, or with the process's own. Returns the exit status."""
    from .command import status_of  # Not at the top: `script` sets the process up before NumPy loads.

    return status_of(sys.argv[1:] if argv is None else argv)


def _leave(status: list[int]) -> None:
    """Without taking apart each module and array first, which is a tenth of a small run."""
    if status:
        with suppress(OSError, ValueError):  # Python then leaves in its own way, and says what went wrong.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status[0])


def script() -> int:
    """`main` as a whole process."""
    gc.disable()  # It makes few cycles, and looking for them is a third of a small run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin on our cores.
    imports.in_own_process = True
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows code page may lack a letter of the help.
        sys.stdout.reconfigure(errors="replace")
    status: list[int] = []
    atexit.register(_leave, status)  # The first to register is the last to run.
    status.append(main())
    return status[0]
