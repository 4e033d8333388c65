"""The `mdl-simplify` command."""

from .process import main, script

__all__ = ["main", "script"]
