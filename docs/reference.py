"""Write the API reference and the stub that editors read, from the functions themselves: `python docs/reference.py`."""

from __future__ import annotations

import inspect
import re
import textwrap
from pathlib import Path

import mdl_gis
from mdl_gis.explanation import Explanation
from mdl_gis.options import SPECS

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = {name: getattr(mdl_gis, name) for name in mdl_gis.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
ERRORS = {name: value for name, value in PUBLIC.items() if name not in FUNCTIONS}

STUB_HEAD = """# Made by docs/reference.py, for editors and type checkers.
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

{errors}
from .explanation import Explanation
from .search.signal import Segmentation

__version__: str
"""
PAGE_HEAD = """# API reference

`docs/reference.py` makes this page from the docstrings. Each function is in `mdl_gis`. Once that is imported, a
GeoDataFrame or GeoSeries has `.mdl.simplify()`, `.mdl.generalize()`, `.mdl.explain()` and `.mdl.to_topojson()`.
"""


def written(parameter: inspect.Parameter) -> str:
    default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
    return f"{parameter.name}: {parameter.annotation}{default}"


def arguments(parameters: list[inspect.Parameter]) -> list[str]:
    keywords = [written(each) for each in parameters if each.kind == each.KEYWORD_ONLY]
    return [written(each) for each in parameters if each.kind != each.KEYWORD_ONLY] + ["*"] * bool(keywords) + keywords


def stub() -> str:
    parts = [STUB_HEAD.format(errors="\n".join(f"from .errors import {name} as {name}" for name in ERRORS))]
    for name, function in FUNCTIONS.items():
        signature = inspect.signature(function)
        listed = "".join(f"    {each},\n" for each in arguments(list(signature.parameters.values())))
        described = textwrap.indent(f'"""{inspect.getdoc(function)}\n"""\n', "    ")
        parts.append(f"def {name}(\n{listed}) -> {signature.return_annotation}:\n{described}")
    return "\n".join(parts)


def as_markdown(function: object) -> str:
    """A NumPy-style docstring, without the options that all functions share."""
    summary, *sections = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(function) or "")
    parts = [summary]
    for title, text in zip(sections[::2], sections[1::2]):
        entries = re.findall(r"^(\w+).*\n((?:    .*\n?)+)", text, re.MULTILINE)
        listed = "\n".join(f"- `{name}`: {' '.join(words.split())}" for name, words in entries if name not in SPECS)
        parts.append(f"```pycon\n{text}\n```" if title == "Examples" else f"**{title}**\n\n{listed or text}")
    return "\n\n".join(parts)


def page() -> str:
    parts = [PAGE_HEAD]
    for name, function in {**FUNCTIONS, "Explanation.plot": Explanation.plot}.items():
        given = inspect.signature(function).parameters
        own = [each.replace(annotation=each.empty) for each in given.values() if each.name not in (*SPECS, "self")]
        shared = [each for each in given.values() if each.name in SPECS]
        call = str(inspect.Signature(own))[:-1] + ", **options" * bool(shared) + ")"
        parts.append(f"## {name}\n\n`{name}{call}`\n\n{as_markdown(function)}\n")
        if other := [
            f"`{each.name}={each.default!r}`" for each in shared if each.default not in (None, SPECS[each.name].default)
        ]:
            parts.append(f"Its own defaults are {', '.join(other)}.\n")
        if shared and (lacking := [f"`{option}`" for option in SPECS if option not in given]):
            parts.append(f"It takes all [options](#options) but {' and '.join(lacking)}.\n")
    parts.append("## Options\n\n[Options and promises](options.md) has the details.\n")
    parts.append("| Option | Default | Meaning |\n|---|---|---|")
    for spec in SPECS.values():
        choices = f" One of {', '.join(f'`{each!r}`' for each in spec.choices)}." * bool(spec.choices)
        parts.append(f"| `{spec.name}` | `{spec.default!r}` | {spec.help}{choices} |")
    parts.append("\n## Errors\n\n| Class | Meaning |\n|---|---|")
    parts += [f"| `{name}` | {error.__doc__} |" for name, error in ERRORS.items()]
    return "\n".join(parts) + "\n"


FILES = {ROOT / "mdl_gis" / "__init__.pyi": stub, ROOT / "docs" / "api.md": page}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make(), "utf-8")
