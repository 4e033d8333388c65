"""How large and how deeply nested a source may be."""

from __future__ import annotations

from ..errors import MdlError

#: Every layer is held in memory, several times over while it is simplified.
MAX_BYTES = 4_000_000_000
#: Of JSON or XML. Real documents stay under 30, and Python's parser gives up near 1,000.
MAX_LEVELS = 200


def refuse_oversized(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise MdlError(
            f"{name} holds {size / 1e9:,.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB: "
            "take a part of it with -where or -spat, or split it"
        )


def too_deep(name: str) -> MdlError:
    return MdlError(f"cannot read {name}: it is nested deeper than the limit of {MAX_LEVELS} levels")
