"""The shapes that can stand for an arc. docs/architecture.md says how to add one."""

from __future__ import annotations

from .contest import Model

#: The models that challenge the chords, in this order.
CHALLENGERS: list[Model] = []
