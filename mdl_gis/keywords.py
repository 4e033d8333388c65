"""Spell out a function's `**options` in its signature and its docstring, for `help()` and tab completion."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from .options import SPECS, Spec

Function = TypeVar("Function", bound=Callable[..., Any])


class _Annotation(str):
    """Shows without quotes."""

    __repr__ = str.__str__


def _keyword(spec: Spec, default: Any) -> inspect.Parameter:
    default = None if spec.name == "fit" else default  # It follows the model.
    accepts = spec.accepts + " | None" * (default is None and spec.accepts != "Any")
    return inspect.Parameter(spec.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=accepts)


def with_options(
    without: Collection[str] = (), defaults: Mapping[str, Any] | None = None
) -> Callable[[Function], Function]:
    """The descriptions take the place of the docstring's line `**options`."""

    def spell_out(function: Any) -> Any:
        own, specs = inspect.signature(function), [spec for spec in SPECS.values() if spec.name not in without]
        keywords = [_keyword(spec, (defaults or {}).get(spec.name, spec.default)) for spec in specs]
        named = [each for each in own.parameters.values() if each.kind != each.VAR_KEYWORD]
        function.__signature__ = inspect.Signature(
            [each.replace(annotation=_Annotation(each.annotation)) for each in named + keywords],
            return_annotation=_Annotation(own.return_annotation),
        )
        described = "\n".join(f"{spec.name}\n    {spec.help}" for spec in specs)
        function.__doc__ = (inspect.getdoc(function) or "").replace("**options", described)
        return function

    return spell_out
