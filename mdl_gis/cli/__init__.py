"""The `mdl-simplify` command."""

from .command import main

__all__ = ["main"]
