"""The `mdl-simplify` command."""

from .command import main, script

__all__ = ["main", "script"]
