"""`--report`"""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..errors import MdlError, OptionError
from ..figures.report import Run, Section, write_report
from ..files.target import Target
from ..runtime.compiler import COMPILING
from .arguments import PROGRAM
from .totals import Totals

#: A page gets passed on, and a source's address may hold a password or a token.
_SECRET = re.compile(r"(?<=://)[^/\s]*@|(?<=\?)\S*=\S*|(?i:(?<=password=)|(?<=pwd=))('[^']*'|\S+)")


def place_of(name: str, target: str, may_replace: bool) -> Target:
    """Refuse a bad name before the work."""
    report = Target(Path(name), "HTML", overwrite=True)
    if report.path.suffix.lower() not in (".html", ".htm") or report.path.resolve() == Path(target).resolve():
        raise OptionError(f"--report must name an .html file of its own, not {name}")
    if report.path.exists() and not may_replace:
        raise MdlError(f"{report.path} exists: give -overwrite to replace it")
    report.check()
    return report


def write(report: Target, words: Sequence[str], totals: Totals, notes: Sequence[str]) -> None:
    command = shlex.join([PROGRAM, *(_SECRET.sub("***", word) for word in words)])
    run = Run(
        command,
        totals.bytes_before,
        totals.bytes_after,
        totals.remarks(),
        [note for note in notes if note != COMPILING],
    )
    sections = [Section(", ".join(each.names), each.summary, each.figures, each.label) for each in totals.groups]
    with report.staged() as staged:
        write_report(staged, run, sections)
