"""Quantities as people write them: 10.2 km, not 1.024e+04 m."""

from __future__ import annotations

import math

_SQUARE = "\N{SUPERSCRIPT TWO}"


def number_text(value: float) -> str:
    """Three digits, or all those before the point."""
    if not value or not math.isfinite(value) or abs(value) < 1e-9:
        return f"{value:.3g}"
    text = f"{value:,.{max(2 - math.floor(math.log10(abs(value))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def length_text(value: float, unit: str) -> str:
    if unit == "m" and value:
        for size, name in (1000, "km"), (1, "m"), (0.01, "cm"), (0.001, "mm"):
            if abs(value) >= size or name == "mm":
                return f"{number_text(value / size)} {name}"
    return f"{number_text(value)} {unit}"


def area_text(value: float, unit: str) -> str:
    """`value` is in squares of the `unit`."""
    if unit != "m":
        return f"{number_text(value)} square {unit}"
    size, name = (1e6, f"km{_SQUARE}") if value >= 1e6 else (1e4, "ha") if value >= 1e4 else (1, f"m{_SQUARE}")
    return f"{number_text(value / size)} {name}"


def areas_text(before: float, after: float) -> str:
    """Two areas in square metres, as hectares or square kilometres."""
    size, unit = (1e6, f"km{_SQUARE}") if max(before, after) >= 1e7 else (1e4, "ha")
    return f"{before / size:,.2f} -> {after / size:,.2f} {unit}"


def size_text(count: int, up: bool = False) -> str:
    """A number of bytes, perhaps rounded `up`."""
    for unit, size in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= size:
            return f"{-(-10 * count // size) / 10 if up else count / size:.1f} {unit}"
    return f"{count} B"
