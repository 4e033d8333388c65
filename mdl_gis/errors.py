"""What the package raises and warns."""

import sys
import warnings


class MdlError(ValueError):
    """Input that cannot be worked on. The message names the cause."""


class OptionError(MdlError):
    """An option is unknown, out of range, or in conflict with another."""


class GeometryError(MdlError):
    """A feature is not a usable geometry."""


class Cancelled(Exception):
    """The progress callback returned False."""


class BudgetWarning(UserWarning):
    """The map needs more vertices than `keep` or `max_vertices` allows."""


def warn_of_excess(message: str) -> None:
    """Warn at the line that called the package, however deep in it this is."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, BudgetWarning, stacklevel=level)
