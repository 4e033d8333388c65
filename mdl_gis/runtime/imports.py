"""Importing pandas takes longer than a small file does, so only those who use it should pay."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

#: Whether the process is the command's own, so that nothing else in it uses the libraries.
in_own_process = False


class _Watcher:
    """Stands first among Python's finders, and lets the others find the module."""

    def __init__(self, name: str, then: Callable[[], Any]) -> None:
        self._name, self._then, self._searching = name, then, False

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec: Any = find_spec(name)
        finally:
            self._searching = False
        if spec is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self._then())
        return spec


def after_import(name: str, then: Callable[[], Any]) -> None:
    """Call `then` now if the module has been imported, and else as soon as it is."""
    if sys.modules.get(name):
        then()
    else:
        sys.meta_path.insert(0, _Watcher(name, then))


@contextmanager
def hidden(*names: str) -> Iterator[None]:
    """In our own process, a library that is imported meanwhile takes these optional ones to be missing."""
    absent = [name for name in names if in_own_process and name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]
